// The built library and `gangway run` with real agents.
import assert from "node:assert/strict";
import { execFile } from "node:child_process";
import fs from "node:fs";
import path from "node:path";
import { test, type TestContext } from "node:test";
import { promisify } from "node:util";
import { type AgentId, AGENTS, agentsAmong, realAgent } from "../support/agents.js";
import { REPOSITORY, writeFiles, writeProgram } from "../support/index.js";
import { startModel } from "../support/model.js";

const TRANSLATE = [{ read: "greeting.txt" }, { edit: "greeting.txt", from: "hello", to: "안녕하세요" }];

async function setUp(t: TestContext, id: AgentId) {
  const agent = await realAgent(id);
  t.after(agent.close);
  writeFiles(agent.workspace, { "greeting.txt": "hello\nworld\n" });
  const { command, args, env } = agent.entry;
  const relay = `require("child_process").spawn(${JSON.stringify(command)}, ${JSON.stringify(args)}, { stdio: "inherit" });`;
  if (id === "claude") writeProgram(path.join(agent.root, "bin/claude-agent-acp"), relay);
  const PATH = [path.join(agent.root, "bin"), env.PATH].join(path.delimiter);
  const node = (words: string[], more = {}) =>
    promisify(execFile)(process.execPath, words, { cwd: agent.workspace, env: { ...env, PATH, ...more } });
  return {
    agent,
    greeting: () => fs.readFileSync(path.join(agent.workspace, "greeting.txt"), "utf8"),
    run: (...words: string[]) => {
      const which = id === "gangway" || id === "claude" ? ["--agent", id] : ["--", command, ...args];
      return node([path.join(REPOSITORY, "dist/cli.js"), "run", ...words, ...which]);
    },
    example: (name: string, more?: object) =>
      node(["--import", import.meta.resolve("tsx"), path.join(REPOSITORY, "examples", name)], more),
  };
}

for (const id of AGENTS) {
  test(`gangway run lets ${id} edit only when that is allowed`, async (t) => {
    const { agent, greeting, run } = await setUp(t, id);
    agent.script(...TRANSLATE);
    // Codex ends the turn as cancelled after a rejection, which is an exit code of 1.
    const denied = await run("Translate it.").catch((error) => error);
    assert.match(denied.stderr, /Denied: /);
    assert.equal(greeting(), "hello\nworld\n");

    agent.script(...TRANSLATE, { say: "Translated." });
    assert.match((await run("Translate it.", "--allow", "edit")).stdout, /Translated\.\n$/);
    assert.equal(greeting(), "안녕하세요\nworld\n");
  });
}

for (const id of agentsAmong("claude")) {
  test("examples/client.ts edits, is denied a command, and prompts again", async (t) => {
    const { agent, greeting, example } = await setUp(t, id);
    agent.script(...TRANSLATE, { run: "rm greeting.txt" }, { say: "Translated." }, { say: "Greet in Korean" });
    assert.match(
      (await example("client.ts")).stdout,
      /allow_once[^]*reject_once[^]*Translated\.\nSubject: Greet in Korean/,
    );
    assert.equal(greeting(), "안녕하세요\nworld\n");
  });

  test("in examples/delegate.ts an ADK agent delegates an edit to Claude", async (t) => {
    const { agent, greeting, example } = await setUp(t, id);
    agent.script(...TRANSLATE, { say: "Claude has translated it." });
    const lead = await startModel(async ({ text }) =>
      text.includes("Claude has translated it.")
        ? { say: "The coder is done." }
        : { call: { tool: "coder", args: { prompt: "Put greeting.txt into Korean." } } },
    );
    t.after(() => lead.close());
    const { stdout } = await example("delegate.ts", {
      GEMINI_API_KEY: "made-up-key",
      GOOGLE_GEMINI_BASE_URL: lead.url,
    });
    assert.match(stdout, /The coder is done\./);
    assert.ok(agent.saw("Put greeting.txt into Korean."));
    assert.equal(greeting(), "안녕하세요\nworld\n");
  });
}
