import assert from "node:assert/strict";
import fs from "node:fs";
import path from "node:path";
import { it } from "node:test";
import { type Reply, startModel } from "../../support/model.js";
import { REPOSITORY, spawned } from "./support.js";

it("examples/serve.ts, as the docs show it, takes a note on the built library", async (t) => {
  const read = (name: string) => fs.readFileSync(path.join(REPOSITORY, name), "utf8");
  assert.ok(read("docs/adk.md").includes(read("examples/serve.ts")));
  const replies: Reply[] = [{ call: { tool: "add_note", args: { text: "Buy milk" } } }, { say: "It is noted." }];
  const asked: string[] = [];
  const model = await startModel(async ({ text }) => (asked.push(text), replies.shift()!));
  t.after(() => model.close());
  const env = { GEMINI_API_KEY: "made-up", GOOGLE_GEMINI_BASE_URL: model.url };
  const client = await spawned(t, ["--import", "tsx", "examples/serve.ts"], env);
  const sessionId = await client.open();
  await client.request("session/set_mode", { sessionId, modeId: "thorough" });
  await client.prompt(sessionId, "Note that I need milk");
  assert.match(asked[0]!, /Be thorough/);
  assert.deepEqual([client.text(), client.asked.length], ["It is noted.", 1]);
  assert.equal(fs.readFileSync(path.join(client.cwd, "NOTES.md"), "utf8"), "- Buy milk\n");
});
