import assert from "node:assert/strict";
import fs from "node:fs";
import { createRequire } from "node:module";
import path from "node:path";
import { pathToFileURL } from "node:url";
import { freePort } from "../../scripts/editor/code-server.js";
import { openChat, sharing, until, writeFiles } from "../support/index.js";
import { writeProgram } from "../support/scratch.js";
import type { Chat } from "../support/chat.js";
import { FAULTY } from "../unit/inspect/support.js";

const AXE = fs.readFileSync(createRequire(import.meta.url).resolve("axe-core/axe.min.js"), "utf8");
const agents = {
  faulty: { command: process.execPath, args: [FAULTY, "messages/schema"] },
  dying: { command: process.execPath, args: [FAULTY, "leaks"], env: { PROVIDER_API_KEY: "plum-pudding" } },
  other: { command: "inspected-agent", debugConfiguration: "Attach to it" },
};

/** Otherwise a session's start may take the keys from the prompt box. */
const QUIET_DEBUGGER = { "debug.openDebug": "neverOpen", "debug.internalConsoleOptions": "neverOpen" };

const it = sharing(async () => {
  const builtins = ["json", "json-language-features", "ms-vscode.js-debug"];
  const t = await openChat({
    settings: { "gangway.agents": agents, ...QUIET_DEBUGGER },
    builtins,
    files: { "src/agent.py": "" },
  });
  await t.configure("gangway.agents", { ...agents, wire: { command: t.agent.command, watch: "./src/**/*.py" } });
  return t;
});

async function openInspector(t: Chat) {
  await t.execute("gangway.openInspector");
  const frame = await t.frameWith('[aria-label="Connection"]');
  return Object.assign(frame, {
    row: (text: string | RegExp) => frame.locator(".row", { hasText: text }),
    push: (name: string) => frame.getByRole("button", { name }).click(),
    tab: (name: string) => frame.getByRole("tab", { name }).click(),
    details: () => frame.getByRole("region", { name: "Selected line" }),
  });
}

/** Asks V8 which scripts the extension host has read. */
const isLoaded = (t: Chat) =>
  t.vscode(() => {
    const session = new (process.getBuiltinModule("inspector").Session)();
    const urls: string[] = [];
    session.connect();
    session.on("Debugger.scriptParsed", ({ params }) => urls.push(params.url));
    session.post("Debugger.enable");
    session.disconnect();
    return urls.some((url) => /host.toolbox-/.test(url));
  });

/** The rows of an earlier quick pick stay in the page until the next one is filled. */
async function choose(t: Chat, label: string): Promise<void> {
  await t.page.locator(".quick-input-box input").fill(label);
  await t.pick(label);
}

it("shows a connection from its first byte, and is not even loaded before", async (t) => {
  await t.prompt("Read the notes");
  t.agent.write("<img src=x onerror=alert(1)> starting up\n");
  for (const word of ["I ", "will ", "read ", "them."]) t.agent.say(word);
  t.agent.update({
    sessionUpdate: "tool_call",
    toolCallId: "t1",
    title: "Read notes.md",
    locations: [{ path: "notes.md" }],
  });
  const answer = t.ask({ toolCallId: "t1" });
  await t.press("Go ahead");
  await answer;
  t.agent.update({ sessionUpdate: "tool_call_update", toolCallId: "t1", status: "completed", Title: "Read" });
  t.agent.say("All read.");
  await t.endTurn();
  assert.equal(await isLoaded(t), false);

  const inspector = await openInspector(t);
  await inspector.row("end_turn").waitFor();
  assert.equal(await isLoaded(t), true);
  assert.match(await inspector.row("initialize").first().innerText(), /\d (ms|s)$/);
  assert.match(await inspector.row("not protocol").innerText(), /<img src=x/);
  assert.match(await inspector.row("I will").innerText(), /4\s+I will read them\./);
  await inspector.row("I will").locator(".twistie").click();
  await until("the run to open", async () => (await inspector.row("agent_message_chunk").count()) === 5);

  await inspector.getByLabel("Search").fill("NOTES.md");
  await until("one match", async () => (await inspector.locator(".row").count()) === 1);
  await inspector.row("tool_call").click();
  assert.match(await inspector.details().locator(".flagged").innerText(), /path: "notes.md"/);
  await inspector.getByRole("button", { name: /^Next Finding/ }).click();
  await inspector.details().getByText("Spell it title.").waitFor();
  assert.equal(await inspector.getByLabel("Search").inputValue(), "");
  await inspector.getByRole("listbox").press("End");
  await inspector.push("Go to Request");
  await inspector.details().getByText('"Read the notes"').waitFor();
});

it("times turns, sets capabilities side by side, and is accessible in every theme", async (t) => {
  await t.prompt("Slow");
  t.agent.update({ sessionUpdate: "tool_call", toolCallId: "t2", title: "Run tests", status: "finished" });
  const answer = t.ask({ toolCallId: "t2" });
  await t.press("Go ahead");
  await answer;
  await t.endTurn();
  const inspector = await openInspector(t);
  await inspector.row("finished").or(inspector.row("Run tests")).first().click();
  await inspector.evaluate(AXE);
  const marks = {
    Timeline: "Waiting for you: Run tests",
    Capabilities: "fs.readTextFile",
    Messages: "Send one of pending",
  };
  for (const theme of ["light", "high-contrast", "dark"] as const) {
    await t.theme(theme);
    for (const [tab, mark] of Object.entries(marks)) {
      await inspector.tab(tab);
      await inspector.getByText(mark).waitFor();
      await t.screenshot(`inspector-${tab}-${theme}`);
      const { violations } = await inspector.evaluate<any>(
        "axe.run(document.body, { runOnly: ['wcag2a', 'wcag2aa'], iframes: false })",
      );
      assert.deepEqual(
        violations.flatMap(({ id, nodes }: any) => nodes.map(({ html }: any) => `${theme} ${id}: ${html}`)),
        [],
      );
    }
  }
});

it("follows a flood with few nodes, and jumps between a line and its chat entry", async (t) => {
  const inspector = await openInspector(t);
  await t.prompt("Flood");
  t.agent.update({ sessionUpdate: "tool_call", toolCallId: "needle", title: "The needle" });
  for (let index = 0; index < 3000; index++)
    t.agent.update({ sessionUpdate: "tool_call", toolCallId: `f${index}`, title: `Straw ${index}` });
  await inspector.row("Straw 2999").waitFor();
  await t.endTurn();
  assert.ok((await inspector.locator(".row").count()) < 150);
  await inspector.getByLabel("Search").fill("needle");
  await inspector.row("The needle").click();
  await inspector.push("Show in Chat");
  await t.shows("The needle");
  await inspector.getByLabel("Search").fill("");
  await inspector.push("Close Details");
  await t.frame.getByText("The needle").hover();
  await t.frame
    .locator(".slot", { hasText: "The needle" })
    .getByRole("button", { name: /Inspect/ })
    .click();
  await inspector.details().getByText('"The needle"').waitFor();
  await inspector.locator('.row[aria-selected="true"]', { hasText: "The needle" }).waitFor();
});

it("sends a hand-written request, completed from the schema", async (t) => {
  t.agent.answers["session/list"] = () => ({ sessions: [] });
  const inspector = await openInspector(t);
  await inspector.push("New Request");
  await choose(t, "session/list");
  await until("completions from the schema", () =>
    t.vscode(async (vscode) => {
      const { document } = vscode.window.activeTextEditor!;
      const inParams = document.positionAt(document.getText().indexOf("{}") + 1);
      const list = await vscode.commands.executeCommand<any>(
        "vscode.executeCompletionItemProvider",
        document.uri,
        inParams,
      );
      return list.items.some(({ label }: any) => label === "cursor");
    }),
  );
  await t.page.getByRole("button", { name: "Send Request" }).click();
  assert.deepEqual((await t.agent.next("session/list")).params, {});
  await inspector.details().getByText("did not advertise sessionCapabilities.list").waitFor();
  await t.screenshot("inspector-request");
  await t.vscode((vscode) =>
    vscode.window.showTextDocument(vscode.workspace.textDocuments.find((it) => it.isUntitled)!).then(() => {}),
  );
  await t.execute("workbench.action.revertAndCloseActiveEditor");
});

it("restarts on a change that matches the watch glob, but not in the middle of a turn", async (t) => {
  const started = t.agent.sockets.length;
  await t.execute("gangway.restartAgent");
  await until("the restart", () => t.agent.sockets.length === started + 1);
  await t.prompt("Edit yourself");
  await until("the offer", async () => {
    writeFiles(t.workspace, { "src/agent.py": String(Date.now()) });
    await t.button("Restart Now").waitFor({ timeout: 3000 });
    return true;
  });
  assert.equal(t.agent.sockets.length, started + 1);
  await t.endTurn();
  await until("the restart", () => t.agent.sockets.length === started + 2);
});

it("checks an agent after asking, with the results in the Testing view", async (t) => {
  await t.start("gangway.checkAgent");
  await choose(t, "faulty");
  await t.shows("about ten short prompts");
  await t.press("Confirm");
  await t.shows(/1 failed, 0 advisory.*does not conform/, 90_000);
  await t.page.locator('.test-explorer .monaco-list-row[aria-label*="faulty"][aria-label*="Failed"]').waitFor();
  await t.shows(/Failed: Every message fits the schema\nLine \d+: params\.update\.status/);
  await t.press("Open in Inspector");
  const inspector = await t.frameWith('[aria-label="Connection"]');
  await inspector.getByRole("note").getByText("params.update.status").waitFor();
  await t.screenshot("workbench-testing");
});

it("explains an agent that died before the inspector opened, and exports without its key", async (t) => {
  await t.execute("workbench.action.closeAllEditors");
  await t.start("gangway.pickAgent");
  await choose(t, "dying");
  await t.shows("could not start");
  const inspector = await openInspector(t);
  await inspector.row("is not valid").waitFor();
  await inspector.row("exited with code 1").waitFor();
  assert.match(await inspector.row("initialize").innerText(), /no answer/);
  await t.vscode(
    (vscode, file) => vscode.commands.executeCommand("gangway.exportTrace", vscode.Uri.file(file)),
    t.at("t.jsonl"),
  );
  assert.match(t.disk("t.jsonl").toString(), /The key \[redacted\] is not valid/);
  // The notification lies over the prompt box.
  await t.page.locator(".notifications-toasts").getByRole("button", { name: "Replay" }).waitFor();
  await t.execute("notifications.clearAll");
});

it("attaches a named launch configuration to an agent that is not started with node", async (t) => {
  const port = await freePort();
  const start = `process.argv[2] = "none"; require("inspector").open(${port}, "127.0.0.1"); import(${JSON.stringify(pathToFileURL(FAULTY).href)});`;
  writeProgram(path.join(t.root, "bin", "inspected-agent"), start);
  await t.vscode(
    (vscode, all) => vscode.workspace.getConfiguration("launch").update("configurations", all),
    [{ name: "Attach to it", type: "node", request: "attach", address: "127.0.0.1", port, timeout: 45_000 }],
  );
  // From events, since `activeDebugSession` can name a session that has ended.
  await t.vscode((vscode) => {
    const targets = ((globalThis as any).targets = new Set());
    vscode.debug.onDidStartDebugSession((session) => session.parentSession && targets.add(session));
    vscode.debug.onDidTerminateDebugSession((session) => targets.delete(session));
  });
  const earlier = await t.chatId();
  await t.execute("gangway.debugAgent", "other");
  await until("its chat", async () => (await t.chatId()) !== earlier);
  await t.type("Hello");
  await t.shows("OK");
  const { pid } = t.processes().find(({ command }) => command.includes("inspected-agent"))!;
  await until("the debugger to be inside the agent", () =>
    t.vscode(async (_, pid) => {
      const [target] = (globalThis as any).targets;
      return (await target?.customRequest("evaluate", { expression: "process.pid" }))?.result === String(pid);
    }, pid),
  );
});
