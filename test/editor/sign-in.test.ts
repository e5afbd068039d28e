import assert from "node:assert/strict";
import fs from "node:fs";
import path from "node:path";
import { type Answers, type Chat, openChat, scratch, sharing, until, type WireAgent } from "../support/index.js";

const SIGNED_OUT = { code: -32000, message: "Authentication required" };
const root = scratch();
const marker = path.join(root, "signed-in");
const login = {
  command: process.execPath,
  args: [
    "-e",
    `process.stdin.once("data", (key) => (fs.writeFileSync(${JSON.stringify(marker)}, key), process.exit()))`,
  ],
};

/** Like real agents, it reads its credentials only as it starts. */
let knowsUser = false;
let checksAt = "session/new";
const guarded = (result?: object) => (request: any, agent: WireAgent) =>
  request.method === checksAt && !knowsUser ? agent.fail(request, SIGNED_OUT) : result;
const answers: Answers = {
  initialize() {
    knowsUser = fs.existsSync(marker);
    const authMethods = [
      { id: "browser", name: "Use the browser" },
      { id: "broken", name: "Use a token" },
      { id: "key", name: "Type a key", _meta: { "terminal-auth": login } },
    ];
    return {
      protocolVersion: 1,
      authMethods,
      agentCapabilities: { auth: { status: {}, logout: {} }, sessionCapabilities: { resume: {} } },
    };
  },
  authenticate(request, agent) {
    if (request.params.methodId === "broken")
      return agent.fail(request, { code: -32603, message: "Internal error", data: { details: "no token is set" } });
    fs.writeFileSync(marker, "");
    return {};
  },
  logout: () => (fs.rmSync(marker), {}),
  "auth/status": () => ({ state: "authenticated", accounts: [{ label: "Team plan" }] }),
  "session/new": guarded({ sessionId: "s" }),
  "session/resume": guarded({}),
  "session/prompt": guarded(),
};

const it = sharing(() => openChat({ root, answers }));

async function finish(t: Chat, text: string) {
  const prompt = await t.agent.next("session/prompt");
  assert.equal(prompt.params.prompt[0].text, text);
  t.agent.reply(prompt, { stopReason: "end_turn" });
  await t.idle();
}

it("a sign-in that the agent learns of only at its start restarts it once, and sends the kept prompt", async (t) => {
  await t.shows("Sign in to wire");
  await t.execute("gangway.signOut");
  await t.shows("You are not signed in to wire");
  await t.type("kept prompt");
  await t.input.fill("kept draft");
  await t.press("Use a token");
  await t.shows("no token is set");
  await t.press("Use the browser");
  await finish(t, "kept prompt");
  assert.deepEqual(t.agent.all("logout"), []);
  assert.deepEqual([t.agent.sockets.length, await t.input.inputValue()], [2, "kept draft"]);
  await t.input.fill("");
});

it("Sign In shows the account, and Sign Out signs out", async (t) => {
  await t.execute("gangway.signIn");
  await t.shows("You are signed in: Team plan.");
  await t.press("Cancel");
  await t.execute("gangway.signOut");
  await t.shows("Signed out of wire");
  assert.ok(!fs.existsSync(marker));
});

it("a refusal at the prompt offers the methods, and a terminal method takes typing", async (t) => {
  checksAt = "session/prompt";
  await t.type("needs a key");
  await t.agent.next("session/prompt");
  await t.press("Type a key");
  await until("the terminal", () => t.vscode(async (api) => Boolean(await api.window.activeTerminal?.processId)));
  await t.vscode((api) => api.window.activeTerminal?.sendText("secret"));
  await finish(t, "needs a key");
  assert.equal(fs.readFileSync(marker, "utf8").trim(), "secret");
  assert.equal(t.agent.all("session/resume").at(-1)?.params.mcpServers[0].name, "vscode");
  assert.ok(t.agent.all("authenticate").every(({ params }) => params.methodId !== "key"));
});
