// One seeded run: a scene, a kill at a random moment in it, and the checks that nothing was lost.
import assert from "node:assert/strict";
import fs from "node:fs";
import path from "node:path";
import { Client } from "@modelcontextprotocol/sdk/client/index.js";
import { StreamableHTTPClientTransport } from "@modelcontextprotocol/sdk/client/streamableHttp.js";
import {
  alive,
  type Chat,
  descendants,
  inTime,
  kill,
  openChat,
  type ProcessInfo,
  REPOSITORY,
  sleep,
  until,
  writeFiles,
} from "../support/index.js";
import { seeded } from "../support/random.js";
import { assertWhole, content, FILES, SCENES, type Stage, strayFiles } from "./scenes.js";

const VICTIMS = ["agent", "MCP server", "extension host", "window"] as const;
const SERVER = path.join(REPOSITORY, "node_modules/@modelcontextprotocol/server-everything/dist/index.js");

export interface Plan {
  seed: number;
  victim: (typeof VICTIMS)[number];
  scene: keyof typeof SCENES;
  delay: number;
}

/** Any twenty seeds in a row cover every pair of victim and scene. */
export function planOf(seed: number): Plan {
  const scenes = Object.keys(SCENES) as Plan["scene"][];
  const scene = scenes[seed % scenes.length]!;
  return { seed, scene, victim: VICTIMS[seed % VICTIMS.length]!, delay: seeded(seed)(SCENES[scene].window) };
}

export const describePlan = ({ seed, victim, scene, delay }: Plan): string =>
  `seed ${seed}: kill the ${victim} ${delay} ms into the ${scene}`;

/** Copilot takes no stdio server, so for an agent of that name the server is Gangway's own child. */
export const openStage = (): Promise<Chat> =>
  openChat({
    files: {
      "notes.txt": "",
      ".vscode/mcp.json": JSON.stringify({ servers: { everything: { command: process.execPath, args: [SERVER] } } }),
    },
    answers: {
      initialize: () => ({
        protocolVersion: 1,
        agentInfo: { name: "Copilot", version: "1" },
        agentCapabilities: { mcpCapabilities: { http: true } },
      }),
      "session/new": (_, agent) => ({ sessionId: `s${agent.all("session/new").length}` }),
    },
  });

/** Sends a prompt, and allows the workspace's MCP server if the chat asks. */
async function promptAllowing(t: Chat, text: string) {
  const before = t.agent.all("session/prompt").length;
  await t.type(text);
  await until("the prompt to go out", async () => {
    if (await t.button(/^Allow$/).isVisible()) await t.button(/^Allow$/).click({ timeout: 2000 });
    return t.agent.all("session/prompt").length > before;
  });
  return t.nextTurn();
}

/** Starts a call that would take minutes. */
async function callServer(t: Chat): Promise<{ settled: Promise<unknown> }> {
  const { mcpServers } = t.agent.all("session/new").at(-1)!.params;
  const { url, headers } = mcpServers.find(({ name }: { name: string }) => name === "everything");
  const requestInit = { headers: headers.map(({ name, value }: Record<string, string>) => [name, value]) };
  const client = new Client({ name: "faults", version: "1" });
  await client.connect(new StreamableHTTPClientTransport(new URL(url), { requestInit }));
  await until("the server's tools", async () => (await client.listTools()).tools.length);
  const call = client.callTool({ name: "trigger-long-running-operation", arguments: { duration: 600 } }, undefined, {
    timeout: 600_000,
  });
  return { settled: call.catch(() => {}).finally(() => client.close()) };
}

/** Returns the processes that must then end. */
function strike(t: Chat, victim: Plan["victim"], host: number): ProcessInfo[] {
  const all = t.processes();
  const started = descendants(host, all);
  const running = (...words: string[]): ProcessInfo[] =>
    started.filter(({ command }) => words.some((word) => command.includes(word)));
  const [targets, doomed] = {
    agent: [running(t.agent.command), running("sleep 60", SERVER)],
    "MCP server": [running(SERVER), []],
    "extension host": [all.filter(({ pid }) => pid === host), started],
    window: [all.filter((each) => !started.includes(each)), started],
  }[victim] as [ProcessInfo[], ProcessInfo[]];
  assert.ok(targets.length, `no ${victim} is running`);
  for (const { pid } of targets) kill(pid);
  return [...targets, ...doomed];
}

async function reopenChat(t: Chat, id: string, title: string): Promise<void> {
  await t.reopen();
  // The editor stores which chats were open only every few seconds.
  if ((await until("a chat", t.chatId)) === id) return;
  await t.start("gangway.history");
  await t.pick(title);
  await until("the stored chat", async () => (await t.chatId()) === id);
}

export async function runPlan(t: Chat, { seed, victim, scene, delay }: Plan): Promise<void> {
  const [original, edited] = [content(`the user in run ${seed}`), content(`the agent in run ${seed}`)];
  const [message, draft, note] = [`prompt of run ${seed}.`, `draft of run ${seed}.`, `note of run ${seed}.\n`];
  writeFiles(t.workspace, Object.fromEntries(FILES.map((name) => [name, original])));
  await t.typeAtEnd("notes.txt", note);
  const [id, host] = [await until("a chat", t.chatId), await t.hostPid()];
  const store = path.join(t.data, "User/globalStorage/gangway.gangway/chats", id);

  const landed = new AbortController();
  const stage: Stage = {
    t,
    edited,
    signal: landed.signal,
    requests: [],
    async prompt() {
      const turn = await promptAllowing(t, message);
      await t.input.fill(draft);
      if (victim === "MCP server") stage.requests.push((await callServer(t)).settled);
      // A draft is stored a moment after its last key, and only from then on promised to survive.
      await until("the draft to be stored", () =>
        fs.readFileSync(path.join(store, "unsent.json"), "utf8").includes(draft),
      );
      return turn;
    },
  };
  await SCENES[scene].begin(stage);
  await sleep(delay);
  const doomed = strike(t, victim, host);
  landed.abort();

  await until("every process to end", () => {
    const orphans = doomed.filter(({ pid }) => alive(pid));
    assert.deepEqual(orphans, []);
    return true;
  });
  if (victim === "MCP server") {
    await t.shows('"everything" failed');
    if (scene === "approval") await t.press("Not now");
    await inTime("every request to be answered", Promise.all(stage.requests));
    await t.endTurn();
  } else if (victim !== "agent") {
    assertWhole(t, [original, edited]);
    await reopenChat(t, id, message);
  }
  await t.idle();
  await t.frame.locator("button[data-kind]").waitFor({ state: "hidden" });
  await t.page.locator(".monaco-diff-editor").waitFor({ state: "hidden" });
  assert.equal(await t.input.inputValue(), draft);
  assert.ok(fs.readFileSync(path.join(store, "log.jsonl"), "utf8").includes(message));

  // Whatever the agent changed can still be undone, which shows that the snapshots survived too.
  await until("Undo All to bring every file back", async () => {
    for (const name of ["Confirm", "Undo All"])
      if (await t.button(name).isVisible())
        return t
          .button(name)
          .click({ timeout: 2000 })
          .then(() => false);
    assertWhole(t, [original]);
    return true;
  });
  await until("the draft of a killed write to be removed", () => strayFiles(t).length === 0);
  assert.ok(t.disk("notes.txt").toString().includes(note), "the user's note is gone");
  assert.doesNotMatch(await t.text(), /damaged|could not be (saved|opened)/);

  await t.input.fill("");
  await promptAllowing(t, "and again");
  await t.newChat();
}
