// The built command line. Its bundle leaves parts of ADK out, so what it serves is tested here and not from source.
import assert from "node:assert/strict";
import { spawn, spawnSync } from "node:child_process";
import { once } from "node:events";
import fs from "node:fs";
import path from "node:path";
import { text } from "node:stream/consumers";
import { describe, it } from "node:test";
import { startModel, type ModelRequest, type Reply } from "../../support/model.js";
import { alive, descendants } from "../../support/processes.js";
import { scratch } from "../../support/scratch.js";
import { until } from "../../support/wait.js";
import { REPOSITORY, spawned } from "./support.js";

const CLI = path.join(REPOSITORY, "dist/cli.js");
const COUNTER = path.join(import.meta.dirname, "counter-server.mjs");

const ECHO_AGENT = `import { BaseLlm, LlmAgent } from "@google/adk";
import { z } from "zod";
import { acpSession } from "gangway/adk";
import { greeting } from "./helper.js";
console.log("loading");
class Echo extends BaseLlm {
  async *generateContentAsync(request: any) {
    console.log("thinking");
    process.stdout.write("raw\\n");
    const said = z.string().parse(request.contents.at(-1).parts[0].text);
    if (said === "flood") for (;;) {
      yield { content: { role: "model", parts: [{ text: "x".repeat(20_000) }] } };
      await new Promise((resolve) => setTimeout(resolve, 5));
    }
    yield { content: { role: "model", parts: [{ text: [greeting, said, process.env.FROM_DOTENV, request.config.systemInstruction.includes("mode=calm")].join(" ") }] } };
  }
}
setInterval(() => {}, 1000);
export const rootAgent = new LlmAgent({ name: "gangway", model: new Echo({ model: "echo" }), instruction: (context) => "mode=" + acpSession(context).mode });
export const serveOptions = { controls: { modes: [{ id: "calm", name: "Calm" }] } };
`;

const ASKING_AGENT = `import { App, BaseLlm, FunctionTool, LlmAgent } from "@google/adk";
import { MCPToolset } from "@google/adk/tools/mcp";
import * as all from "@google/adk";
import { acpSession } from "gangway/adk";
if (all.MCPToolset !== MCPToolset) throw new Error("This is not the project's ADK.");
class Caller extends BaseLlm {
  async *generateContentAsync() {
    yield { content: { role: "model", parts: [{ functionCall: { name: "where", args: {} } }] } };
  }
}
const where = new FunctionTool({ name: "where", description: "", requireConfirmation: true, execute: (_, context) => acpSession(context).cwd });
export const app = new App({ name: "own", rootAgent: new LlmAgent({ name: "root", model: new Caller({ model: "m" }), tools: [where] }) });
`;

function run(...args: string[]) {
  return spawnSync(process.execPath, [CLI, ...args], { env: { HOME: scratch() }, encoding: "utf8", input: "" });
}

describe("gangway", () => {
  it("prints help and its version, and refuses wrong arguments with 2", () => {
    const { version } = JSON.parse(fs.readFileSync(path.join(REPOSITORY, "package.json"), "utf8"));
    assert.equal(run("--version").stdout, `${version}\n`);
    assert.match(run("--help").stdout, /serve[^]*run[^]*check[^]*replay/);
    for (const name of ["serve", "run", "check", "replay"]) {
      const [help, wrong] = [run(name, "--help"), run(name, "--nonsense")];
      assert.deepEqual([name, help.status, wrong.status, wrong.stdout], [name, 0, 2, ""]);
      assert.match(help.stdout, new RegExp(`gangway ${name}`));
      assert.match(wrong.stderr, /--nonsense/);
    }
    for (const args of [[], ["constructor"], ["serve", "a.ts", "b.ts"]]) {
      const { status, stdout, stderr } = run(...args);
      assert.deepEqual([status, stdout], [2, ""]);
      assert.match(stderr, /Usage/);
    }
  });
});

describe("gangway serve", () => {
  it("goes through a session's life with a stdio MCP child", async (t) => {
    const count: Reply = { call: { tool: "mcp__lab__count", args: {} } };
    const replies = [count, count, { say: "Counted." }];
    const requests: ModelRequest[] = [];
    const model = await startModel(async (request) => (requests.push(request), replies.shift() ?? { say: "Again." }));
    t.after(() => model.close());
    const env = {
      GANGWAY_HOME: scratch(),
      GANGWAY_MODEL: "openai-compatible/m",
      OPENAI_BASE_URL: `${model.url}/v1`,
      OPENAI_API_KEY: "sk-made-up",
    };
    const mcpServers = [
      { name: "lab", command: process.execPath, args: [COUNTER], env: [{ name: "TOKEN", value: "mcp-secret" }] },
    ];
    const children = (pid: number) => descendants(pid).filter(({ command }) => command.includes(COUNTER));

    const first = await spawned(t, [CLI, "serve"], env);
    assert.equal(first.hello.agentInfo.name, "gangway");
    const sessionId = await first.open({ mcpServers });
    assert.equal((await first.prompt(sessionId, "Count twice")).stopReason, "end_turn");
    const results = first.calls().map(({ rawOutput }) => JSON.parse(rawOutput.result));
    assert.deepEqual(
      results.map(({ count, cwd, token, key }) => [count, cwd, token, key]),
      [1, 2].map((n) => [n, first.cwd, true, false]),
    );
    await first.request("session/set_mode", { sessionId, modeId: "plan" });
    await first.end();
    assert.deepEqual(await first.exited, [0, null]);
    assert.ok(!alive(results[0].pid));
    assert.equal(first.stderr(), "");

    const second = await spawned(t, [CLI, "serve"], env, { cwd: first.cwd });
    const { sessions } = await second.request("session/list", { cwd: first.cwd });
    assert.deepEqual(
      sessions.map((it: any) => [it.sessionId, it.title]),
      [[sessionId, "Count twice"]],
    );
    assert.equal((await second.load(sessionId, { mcpServers })).modes.currentModeId, "plan");
    assert.deepEqual(
      [second.text("user_message_chunk"), second.calls().length, second.text()],
      ["Count twice", 2, "Counted."],
    );
    const fork = await second.request("session/fork", { sessionId, cwd: first.cwd, mcpServers });
    await second.prompt(fork.sessionId);
    assert.match(requests.at(-1)!.text, /Counted\./);
    await until("both servers", () => children(second.child.pid!).length === 2);
    await second.request("session/close", { sessionId });
    assert.equal(children(second.child.pid!).length, 1);
    await second.request("session/delete", { sessionId: fork.sessionId });
    assert.equal(children(second.child.pid!).length, 0);
    await second.request("session/resume", { sessionId, cwd: first.cwd });
    await assert.rejects(second.load(fork.sessionId), { code: -32002 });
  });

  it("keeps its compiled code for the next start, also when it is killed, and no key with it", async (t) => {
    const env = { GANGWAY_HOME: scratch(), OPENAI_API_KEY: "sk-made-up" };
    const cache = path.join(env.GANGWAY_HOME, "cache");
    const cached = () => (fs.existsSync(cache) ? fs.readdirSync(cache) : []).find((name) => name.endsWith(".bin"));
    const first = await spawned(t, [CLI, "serve"], env);
    await until("the cache", cached);
    first.child.kill("SIGKILL");
    await first.exited;
    assert.ok(!fs.readFileSync(path.join(cache, cached()!)).includes("sk-made-up"));
    const second = await spawned(t, [CLI, "serve"], env);
    assert.deepEqual(second.hello, first.hello);
  });

  it("leaves the parts of ADK that the coding agent does not use out of its bundle", () => {
    const bundle = fs.readFileSync(path.join(REPOSITORY, "dist/cli/built-in.cjs"), "utf8");
    assert.deepEqual([bundle.includes("RunConfig"), bundle.includes("MikroORM")], [true, false]);
  });

  it("serves a file with nothing installed, keeps stdout clean, and survives a kill in mid-write", async (t) => {
    const folder = scratch({
      "my agent.ts": `\uFEFF${ECHO_AGENT.replaceAll("\n", "\r\n")}`,
      "helper.ts": 'export const greeting: string = "Hello";',
      ".env": "\uFEFFFROM_DOTENV=dotenv\r\n",
    });
    const [args, env] = [[CLI, "serve", path.join(folder, "my agent.ts")], { GANGWAY_HOME: scratch() }];
    const first = await spawned(t, args, env);
    assert.equal(first.hello.agentInfo.name, "adk-gangway");
    const sessionId = await first.open();
    await first.prompt(sessionId, "you");
    assert.equal(first.text(), "Hello you dotenv true");
    await until("the prints", () => /loading[^]*thinking[^]*raw/.test(first.stderr()));

    const second = await spawned(t, args, env, { cwd: first.cwd });
    await second.load(sessionId);
    const flood = first.prompt(sessionId, "flood").catch(() => {});
    await until("the flood", () => first.updates.length > 3);
    await assert.rejects(second.prompt(sessionId), /another window/);
    first.child.kill("SIGKILL");
    await Promise.all([flood, first.exited]);
    first.lines.length = 0;
    await second.load(sessionId);
    assert.equal(second.text("user_message_chunk"), "youflood");
    await second.prompt(sessionId, "again");
    assert.match(second.text(), /xHello again dotenv true$/);
    await second.end();
    assert.deepEqual(await second.exited, [0, null]);
  });

  it("uses a project's own ADK, and on SIGTERM cancels the turn and keeps it", async (t) => {
    const folder = scratch({ "agent.mjs": ASKING_AGENT });
    fs.symlinkSync(
      fs.realpathSync(path.join(REPOSITORY, "node_modules")),
      path.join(folder, "node_modules"),
      "junction",
    );
    const home = scratch();
    const client = await spawned(t, [CLI, "serve", path.join(folder, "agent.mjs")], { GANGWAY_HOME: home });
    const sessionId = await client.open();
    const allow = client.answer;
    client.answer = (request) => (client.asked.length === 1 ? allow(request) : new Promise(() => client.child.kill()));
    await assert.rejects(client.prompt(sessionId));
    assert.deepEqual([await client.exited, client.calls()[0].rawOutput], [[0, null], { result: client.cwd }]);
    const stored = path.join(home, "sessions", "own", "acp-client", sessionId);
    assert.deepEqual(fs.readdirSync(stored), ["events.jsonl", "state.jsonl"]);
    assert.match(fs.readFileSync(path.join(stored, "events.jsonl"), "utf8"), /cancelled the turn/);
  });

  it("names the file and line of a load error", async () => {
    const folder = scratch({
      "syntax.ts": "const a = 1;\n\nconst b: = 2;\n",
      "throws.ts": 'interface A {\n  a: 1;\n}\nimport "./inner.js";\nsetInterval(() => {}, 9);',
      "inner.ts": 'type B = {\n  b: 1;\n};\nsetInterval(() => {}, 9);\nthrow new Error("Boom");\n',
      "missing.ts": '// A comment\nimport "left-out";\n',
      "name.ts":
        'import { LlmAgent } from "@google/adk";\n\nexport const rootAgent = new LlmAgent({ name: "two words" });\n',
      "empty.ts": "export const rootAgent = {};\n",
    });
    const expected = {
      "syntax.ts": /syntax\.ts:3: Unexpected token/,
      "throws.ts": /inner\.ts:5: Boom/,
      "missing.ts": /missing\.ts:2: Cannot find module 'left-out'/,
      "name.ts": /name\.ts:3: .*two words/,
      "empty.ts": /empty\.ts exports no ADK agent/,
      "absent.ts": /absent\.ts does not exist/,
    };
    for (const [name, message] of Object.entries(expected)) {
      const child = spawn(process.execPath, [CLI, "serve", name], { cwd: folder, env: { HOME: folder } });
      const [stdout, stderr, [code]] = await Promise.all([text(child.stdout), text(child.stderr), once(child, "exit")]);
      assert.deepEqual([code, stdout], [1, ""]);
      assert.match(stderr, message);
    }
  });

  it("gives the tour", async (t) => {
    const cwd = scratch({ "greeting.txt": "Hello, wrold!\n" });
    const client = await spawned(t, [CLI, "serve", "--tour"], {}, { cwd });
    await client.prompt(await client.open());
    assert.match(client.text(), /tour is scripted[^]*typo is fixed/);
    assert.deepEqual(
      client.asked.map(({ toolCall }) => toolCall.kind),
      ["edit", "execute"],
    );
    assert.equal(fs.readFileSync(path.join(cwd, "greeting.txt"), "utf8"), "Hello, world!\n");
    assert.ok(
      client
        .of("plan")
        .at(-1)
        .entries.every(({ status }: any) => status === "completed"),
    );
  });
});
