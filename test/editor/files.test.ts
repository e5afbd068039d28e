import assert from "node:assert/strict";
import { execFileSync } from "node:child_process";
import fs from "node:fs";
import { type Chat, openChat, sharing, until, within, writeFiles } from "../support/index.js";

const TEN = Array.from({ length: 10 }, (_, i) => `line ${i + 1}\n`).join("");
const UNTIDY = `untidy  \n${TEN}`;
const utf16 = (text: string) => Buffer.from(`\ufeff${text}`, "utf16le");
const latin1 = (text: string) => Buffer.from(text, "latin1");

const it = sharing(async () => {
  const t = await openChat({
    settings: {
      "editor.formatOnSave": true,
      "files.trimTrailingWhitespace": true,
      "files.insertFinalNewline": true,
      "files.watcherExclude": { "**/unwatched/**": true },
      "workbench.editor.enablePreview": false,
    },
  });
  // A formatter, and an extension that edits before each save as EditorConfig does.
  await t.vscode((vscode) => {
    const top = new vscode.Position(0, 0);
    vscode.languages.registerDocumentFormattingEditProvider("*", {
      provideDocumentFormattingEdits: () => [vscode.TextEdit.insert(top, "FORMATTED\n")],
    });
    vscode.workspace.onWillSaveTextDocument((event) => {
      if (event.document.uri.scheme === "file")
        event.waitUntil(Promise.resolve([vscode.TextEdit.insert(top, "TIDIED\n")]));
    });
  });
  return t;
});

const content = async (t: Chat, name: string): Promise<string> => (await t.read(name)).result.content;
const edit = async (t: Chat, name: string, from: string, to: string) =>
  t.write(name, (await content(t, name)).replace(from, to));
const succeeds = async (response: ReturnType<Chat["write"]>) => assert.equal((await response).error, undefined);
const fails = async (response: ReturnType<Chat["write"]>, why: RegExp) =>
  assert.match((await response).error?.message ?? "", why);
const documentState = (t: Chat, name: string) =>
  t.vscode(async (vscode, file) => {
    const document = await vscode.workspace.openTextDocument(file);
    return { text: document.getText(), dirty: document.isDirty, language: document.languageId };
  }, t.at(name));
const tabs = (t: Chat) =>
  t.vscode((vscode) =>
    vscode.window.tabGroups.all.map((group) => [group.isActive, group.tabs.map((tab) => [tab.label, tab.isActive])]),
  );

async function agree(t: Chat, name: string, text: string) {
  assert.equal(t.disk(name).toString(), text);
  assert.deepEqual(await documentState(t, name), { text, dirty: false, language: "plaintext" });
}

async function promptBoxHasFocus(t: Chat) {
  await t.page.keyboard.insertText("still here");
  assert.equal(await t.input.inputValue(), "still here");
  await t.input.fill("");
}

async function begin(t: Chat, files: Record<string, string | Uint8Array>) {
  await t.vscode(async (vscode) => {
    while (vscode.window.tabGroups.activeTabGroup.activeTab) {
      await vscode.commands.executeCommand("workbench.action.revertAndCloseActiveEditor");
    }
  });
  writeFiles(t.workspace, files);
  await t.prompt();
}

it("reads see unsaved text, and otherwise the disk as it is now", async (t) => {
  await begin(t, { "dirty.txt": "saved\n", "ten.txt": TEN, "stale.txt": "old\n" });
  await t.typeAtEnd("dirty.txt", "unsaved");
  assert.equal(await content(t, "dirty.txt"), "saved\nunsaved");
  fs.symlinkSync("dirty.txt", t.at("alias.txt"));
  assert.equal(await content(t, "alias.txt"), "saved\nunsaved");
  assert.equal((await t.read("ten.txt", { line: 2, limit: 2 })).result.content, "line 2\nline 3\n");
  await t.openFile("stale.txt");
  fs.writeFileSync(t.at("stale.txt"), "new\n");
  assert.equal(await content(t, "stale.txt"), "new\n");

  const { error } = await t.read("new/dir/a.txt");
  assert.equal(error?.code, -32002);
  assert.match(error.message, /Resource not found/);
  await succeeds(t.write("new/dir/a.txt", "안녕하세요\n"));
  assert.equal(t.disk("new/dir/a.txt").toString(), "안녕하세요\n");
});

it("what is not text, or is too large or read-only, is refused with the reason", async (t) => {
  await begin(t, {
    "image.png": Buffer.of(0x89, 0x50, 0, 0, 0, 1, 0, 0, 7),
    "folder/keep": "",
    "huge.txt": "",
    "locked.txt": "x",
  });
  fs.truncateSync(t.at("huge.txt"), 17 * 2 ** 20);
  fs.chmodSync(t.at("locked.txt"), 0o444);
  execFileSync("mkfifo", [t.at("pipe")]);
  await fails(t.read("image.png"), /binary/);
  await fails(t.write("image.png", "text"), /binary/);
  await fails(t.read("folder"), /a folder/);
  await fails(t.read("pipe"), /not a regular file/);
  await fails(t.write("pipe", "text"), /not a regular file/);
  await fails(t.read("huge.txt"), /16 MiB/);
  await fails(t.write("locked.txt", "y"), /read-only/);
  assert.equal(t.disk("locked.txt").toString(), "x");
  for (const name of ["pipe", "huge.txt"]) fs.rmSync(t.at(name));
});

it("a write keeps the encoding, the BOM and each line's ending", async (t) => {
  const cases: Record<string, [Buffer, Buffer]> = {
    "dos.txt": [Buffer.from("\ufeffone\r\ntwo\r\n"), Buffer.from("\ufeffone\r\n2\r\nthree\r\n")],
    "wide.txt": [utf16("one\ntwo\n"), utf16("one\n2\nthree\n")],
    "big-endian.txt": [utf16("é\ntwo").swap16(), utf16("é\n2\nthree").swap16()],
    "unmarked.txt": [utf16("one\ntwo\n").subarray(2), utf16("one\n2\nthree\n").subarray(2)],
    "mixed.txt": [latin1("a\r\nb\nc\ntwo\nz\r\n"), latin1("a\r\nb\nc\n2\nthree\nz\r\n")],
    "stray.txt": [latin1("\xa9 2020\ntwo\n"), latin1("\xa9 2020\n2\nthree\n")],
  };
  await begin(t, Object.fromEntries(Object.entries(cases).map(([name, [before]]) => [name, before])));
  for (const [name, [, after]] of Object.entries(cases)) {
    await succeeds(edit(t, name, "two", "2\nthree"));
    assert.deepEqual(t.disk(name), after, name);
  }
  await fails(edit(t, "stray.txt", "2020", "2021"), /not valid utf8/);
  await fails(edit(t, "stray.txt", "three", "é"), /not valid utf8/);
  assert.deepEqual(t.disk("stray.txt"), cases["stray.txt"]![1]);

  writeFiles(t.workspace, { "western.txt": latin1("caf\xe9\ntwo\n") });
  await t.vscode(async (vscode, file) => {
    const document = await vscode.workspace.openTextDocument(vscode.Uri.file(file), { encoding: "windows1252" });
    await vscode.window.showTextDocument(document);
  }, t.at("western.txt"));
  assert.equal(await content(t, "western.txt"), "café\ntwo\n");
  await succeeds(edit(t, "western.txt", "two", "€"));
  await fails(edit(t, "western.txt", "€", "안녕"), /"안" cannot be stored in windows1252/);
  assert.deepEqual(t.disk("western.txt"), latin1("caf\xe9\n\x80\n"));
});

it("an open clean document has followed when the write answers, watched or not", async (t) => {
  await begin(t, { "open.txt": UNTIDY, "unwatched/open.txt": UNTIDY });
  for (const name of ["unwatched/open.txt", "open.txt"]) await t.openFile(name);
  for (const name of ["unwatched/open.txt", "open.txt"]) {
    await succeeds(edit(t, name, "line 2", "agent"));
    await agree(t, name, UNTIDY.replace("line 2", "agent"));
  }
});

it("typing between a read and a write survives, unformatted, and neither tabs nor focus move", async (t) => {
  await begin(t, { "behind.txt": UNTIDY, "front.txt": UNTIDY });
  const names = ["behind.txt", "front.txt"];
  const read = await content(t, "behind.txt");
  await content(t, "front.txt");
  for (const name of names) await t.typeAtEnd(name, "mine");
  await t.input.click();
  const before = await tabs(t);
  for (const name of names) {
    await succeeds(t.write(name, read.replace("line 2", "agent")));
    await agree(t, name, `${read.replace("line 2", "agent")}mine`);
    // The agent goes on from its own text, which never had the user's.
    await succeeds(t.write(name, read.replace("line 2", "again")));
    await agree(t, name, `${read.replace("line 2", "again")}mine`);
  }
  assert.deepEqual(await tabs(t), before);
  await promptBoxHasFocus(t);
});

it("keys that are pressed during writes all arrive", async (t) => {
  await begin(t, { "busy.txt": TEN });
  await t.typeAtEnd("busy.txt", ">");
  const keys = "the quick brown fox jumps over the lazy dog";
  let typing = true;
  const typed = t.page.keyboard.type(keys, { delay: 40 }).finally(() => (typing = false));
  let round = 0;
  do await succeeds(t.write("busy.txt", (await content(t, "busy.txt")).replace(/^.*/, `round ${++round}`)));
  while (typing);
  await typed;
  const expected = `${TEN.replace("line 1", `round ${round}`)}>${keys}`;
  await until("the last key", async () => (await t.documentText("busy.txt")).endsWith("dog"));
  assert.equal(await t.documentText("busy.txt"), expected);
});

it("a change to the line that the user changed fails, and changes nothing", async (t) => {
  await begin(t, { "clash.txt": "one\ntwo" });
  await content(t, "clash.txt");
  await t.typeAtEnd("clash.txt", " mine");
  await fails(t.write("clash.txt", "one\ntheirs"), /near line 2.*Read it again/);
  assert.equal(t.disk("clash.txt").toString(), "one\ntwo");
  assert.deepEqual(await documentState(t, "clash.txt"), { text: "one\ntwo mine", dirty: true, language: "plaintext" });
  await succeeds(edit(t, "clash.txt", "two", "theirs"));
  await agree(t, "clash.txt", "one\ntheirs mine");
});

it("an agent that also writes the disk loses nothing and doubles nothing", async (t) => {
  await begin(t, { "twice.txt": "x", "early.txt": TEN, "late.txt": TEN, "shell.txt": TEN });
  await content(t, "twice.txt");
  fs.writeFileSync(t.at("twice.txt"), "y");
  await succeeds(t.write("twice.txt", "y"));
  assert.equal(t.disk("twice.txt").toString(), "y");

  const theirs = TEN.replace("line 2", "the agent's line");
  for (const name of ["early.txt", "late.txt", "shell.txt"]) await t.typeAtEnd(name, "mine");
  fs.writeFileSync(t.at("early.txt"), theirs);
  await succeeds(t.write("early.txt", theirs));
  await agree(t, "early.txt", `${theirs}mine`);

  await succeeds(t.write("late.txt", theirs));
  fs.writeFileSync(t.at("late.txt"), theirs);
  await until("the user's line to return", () => t.disk("late.txt").toString() === `${theirs}mine`);
  await until("the buffer", async () => (await t.documentText("late.txt")) === `${theirs}mine`);

  fs.writeFileSync(t.at("shell.txt"), TEN.replace("line 5", "a command's line"));
  await succeeds(edit(t, "shell.txt", "line 2", "the agent's line"));
  await agree(t, "shell.txt", `${theirs.replace("line 5", "a command's line")}mine`);
});

it("an agent's own write that is still under way is not taken for a deletion", async (t) => {
  await begin(t, { "slow.txt": TEN });
  const theirs = (await content(t, "slow.txt")).replace("line 2", "the agent's line");
  const file = fs.openSync(t.at("slow.txt"), "w");
  fs.writeSync(file, theirs.slice(0, 40));
  const written = t.write("slow.txt", theirs);
  await within(200, written);
  fs.writeSync(file, theirs.slice(40));
  fs.closeSync(file);
  await succeeds(written);
  assert.equal(t.disk("slow.txt").toString(), theirs);
});

it("what the user saved while an edit waited for approval survives a write that was built before", async (t) => {
  await begin(t, { "asked.txt": TEN });
  const theirs = TEN.replace("line 2", "agent");
  const diff = { type: "diff", path: t.at("asked.txt"), oldText: TEN, newText: theirs };
  const answer = t.ask({ title: "Edit asked.txt", kind: "edit", content: [diff] });
  await t.page.locator(".monaco-diff-editor").waitFor();
  await t.typeAtEnd("asked.txt", "mine");
  await t.execute("workbench.action.files.saveWithoutFormatting");
  await t.press("Go ahead");
  await answer;
  await succeeds(t.write("asked.txt", theirs));
  await agree(t, "asked.txt", `${theirs}mine`);
});

it("an agent can write again what its own command undid, but not over a file that it has not seen", async (t) => {
  await begin(t, { "redo.txt": TEN });
  const changed = TEN.replace("line 2", "agent");
  await succeeds(edit(t, "redo.txt", "line 2", "agent"));
  fs.writeFileSync(t.at("redo.txt"), TEN);
  await succeeds(t.write("redo.txt", changed));
  assert.equal(t.disk("redo.txt").toString(), changed);

  await t.read("made.txt");
  fs.writeFileSync(t.at("made.txt"), "by a command\n");
  await fails(t.write("made.txt", "by the agent\n"), /has been created since/);
});

it("dirty files are saved before a prompt exactly as they are, unless that would lose something", async (t) => {
  const odd = "\xa9 \r\nb\nc\n";
  await begin(t, {
    "a.txt": UNTIDY,
    "odd.txt": latin1(odd),
    "newer.txt": "one\ntwo",
    "z.txt": UNTIDY,
    "../outside.txt": TEN,
  });
  for (const name of ["a.txt", "odd.txt", "newer.txt", "../outside.txt", "z.txt"]) await t.typeAtEnd(name, "mine");
  await t.endTurn();
  // Of the same size, which the editor's own save would overwrite.
  const newer = "one\n2.0";
  fs.writeFileSync(t.at("newer.txt"), newer);
  const before = await tabs(t);
  await t.prompt();
  for (const name of ["a.txt", "z.txt"]) await agree(t, name, `${UNTIDY}mine`);
  assert.deepEqual(t.disk("odd.txt"), latin1(`${odd}mine`));
  assert.equal(t.disk("../outside.txt").toString(), TEN);
  assert.equal(t.disk("newer.txt").toString(), newer);
  assert.deepEqual(await documentState(t, "newer.txt"), { text: "one\ntwomine", dirty: true, language: "plaintext" });
  await t.shows("a.txt");
  await t.shows("newer.txt");
  assert.deepEqual(await tabs(t), before);
  await promptBoxHasFocus(t);
  await t.screenshot("saved-before-prompt");

  // The formatters were live all along, and still are.
  await t.typeAtEnd("a.txt", "!");
  await t.execute("workbench.action.files.save");
  assert.match(t.disk("a.txt").toString(), /(?=[^]*FORMATTED)(?=[^]*TIDIED)[^]*untidy\n/);
});
