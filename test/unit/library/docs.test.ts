// Runs every snippet of docs/library.md against dist/client.js, dist/adk.js and the built command.
import assert from "node:assert/strict";
import { execFile } from "node:child_process";
import fs from "node:fs";
import path from "node:path";
import { test } from "node:test";
import { promisify } from "node:util";
import { writeProgram } from "../../support/scratch.js";
import { eachTurn, played } from "./agent.js";

const snippets = [...fs.readFileSync("docs/library.md", "utf8").matchAll(/^```(\w+)\n([^]*?)^```/gm)];

for (const [index, [, language, code]] of snippets.entries()) {
  test(`snippet ${index + 1} of the library's page runs`, async (t) => {
    const { agent, cwd } = played(
      t,
      eachTurn((agent) => agent.say("An answer.")),
    );
    fs.mkdirSync(path.join(cwd, "node_modules"));
    fs.symlinkSync(path.resolve("."), path.join(cwd, "node_modules/gangway"));
    fs.symlinkSync(path.resolve("node_modules/@google"), path.join(cwd, "node_modules/@google"));
    fs.symlinkSync(agent.command, path.join(cwd, "bin/claude-agent-acp"));
    writeProgram(path.join(cwd, "bin/gangway"), `import(${JSON.stringify(path.resolve("dist/cli.js"))});`);
    fs.writeFileSync(path.join(cwd, "snippet.mts"), code!);
    const [command, ...args] =
      language === "sh"
        ? ["/bin/sh", "-ec", code!]
        : [process.execPath, "--import", import.meta.resolve("tsx"), "snippet.mts"];
    await promisify(execFile)(command, args, { cwd, env: { HOME: cwd, PATH: `${cwd}/bin:/usr/bin:/bin` } });
    const prompts = code!.match(/^.*(gangway run|Agent\("|\.prompt\()/gm) ?? [];
    assert.equal(agent.all("session/prompt").length, prompts.length);
  });
}
