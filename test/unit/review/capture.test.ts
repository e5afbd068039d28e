import assert from "node:assert/strict";
import { spawnSync } from "node:child_process";
import fs from "node:fs";
import os from "node:os";
import path from "node:path";
import { test } from "node:test";
import { setTimeout as sleep } from "node:timers/promises";
import { preview } from "../../../src/review/decisions.js";
import { until } from "../../support/wait.js";
import { everything, workspace } from "./workspace.js";

const TEN = Array.from({ length: 10 }, (_, i) => `line ${i + 1}\n`).join("");
const utf16 = (text: string) => Buffer.from(`\ufeff${text}`, "utf16le");

test("every kind of change is listed, undone to the byte and redone", async () => {
  const w = workspace({
    ".gitignore": ".env\n",
    ".env": "KEY=1\n",
    ".git/HEAD": "ref\n",
    "nested/.git/HEAD": "ref\n",
    "nested/code.txt": TEN,
    "latin.txt": Buffer.from("\xa9 one\r\ntwo\n", "latin1"),
    "wide.txt": utf16("one\r\ntwo\r\n"),
    "image.bin": Buffer.of(0, 1, 2),
    "run.sh": "echo\n",
    "old.txt": "moves\n",
    "tree/deep/leaf.txt": "leaf\n",
    "becomes-folder": "file\n",
    "becomes-file/inner": "inner\n",
    "empty/.keep": "",
    "untouched.txt": "same\n",
  });
  fs.symlinkSync("run.sh", w.at("link"));
  const [chat, before, untouched] = [w.chat(), everything(w.root), fs.statSync(w.at("untouched.txt"))];
  await chat.turn(() => {
    for (const name of ["tree", "becomes-folder", "becomes-file", "link"]) fs.rmSync(w.at(name), { recursive: true });
    w.write({
      ".env": "KEY=2\n",
      "nested/code.txt": TEN.replace("line 3", "agent"),
      "latin.txt": "one\ntwo\n",
      "wide.txt": utf16("one\r\n2\r\n"),
      "image.bin": Buffer.of(0, 9),
      "new/deep/made.txt": "made\n",
      "becomes-folder/inner": "other\n",
      "becomes-file": "flat\n",
    });
    fs.chmodSync(w.at("run.sh"), 0o755);
    fs.renameSync(w.at("old.txt"), w.at("renamed.txt"));
    fs.symlinkSync("latin.txt", w.at("link"));
  });
  const changed = everything(w.root);
  assert.deepEqual(chat.listed(), [
    "modified .env",
    "created becomes-file",
    "deleted becomes-file/inner",
    "deleted becomes-folder",
    "created becomes-folder/inner",
    "modified image.bin binary or large",
    "modified latin.txt",
    "modified link link",
    "modified nested/code.txt",
    "created new/deep/made.txt",
    "renamed renamed.txt",
    "modified run.sh mode 644 → 755",
    "deleted tree/deep/leaf.txt",
    "modified wide.txt",
  ]);
  assert.deepEqual(
    chat
      .rows()
      .at(-1)!
      .pending.hunks.map((hunk) => hunk.added),
    [[1]],
  );
  await chat.undo();
  assert.deepEqual([everything(w.root), chat.listed(), chat.warnings], [before, [], []]);
  assert.equal(fs.statSync(w.at("untouched.txt")).mtimeMs, untouched.mtimeMs);
  await chat.redo();
  assert.deepEqual(everything(w.root), changed);
});

test("writes just before the prompt are the user's, and writes just before the end are the agent's", async () => {
  const w = workspace({ "a.txt": "0\n-\n0\n" });
  const chat = w.chat();
  for (let round = 1; round <= 9; round++) {
    w.write({ "a.txt": `${round}\n-\n0\n` });
    await chat.turn(() => w.write({ "a.txt": `${round}\n-\n1\n` }));
    await chat.undo();
    assert.equal(w.read("a.txt"), `${round}\n-\n0\n`);
  }
});

test("a save that the agent overwrites before anyone looks comes back, and is pointed out", async () => {
  const w = workspace({ "a.txt": TEN, "b.txt": TEN });
  const chat = w.chat();
  await chat.turn(() => {
    for (const name of ["a.txt", "b.txt"]) w.save(name, `${TEN}mine\n`);
    w.write({ "a.txt": TEN.replace("line 2", "agent"), "b.txt": `${TEN.replace("line 10", "agent")}mine\n` });
  });
  assert.deepEqual(chat.listed(), ["modified a.txt overwrote your save", "modified b.txt"]);
  await chat.undo();
  assert.deepEqual([w.read("a.txt"), w.read("b.txt")], [`${TEN}mine\n`, `${TEN}mine\n`]);
});

test("an agent that rewrites its own line between two saves has overwritten neither", async () => {
  const w = workspace({ "a.txt": "0\n-\n" });
  const chat = w.chat();
  await chat.prompt();
  for (const round of [1, 2, 3]) {
    w.save("a.txt", `${w.read("a.txt")}x`);
    await chat.review.clientWrite(w.at("a.txt"), async () =>
      w.write({ "a.txt": w.read("a.txt").replace(/\d/, `${round}`) }),
    );
  }
  assert.deepEqual(chat.listed(), ["modified a.txt"]);
});

test("undo stops at what was kept, and a made file stays for the user's line", async () => {
  const w = workspace();
  const chat = w.chat();
  await chat.turn(() => w.write({ "kept.txt": "one\n" }));
  await chat.keepAll();
  w.write({ "kept.txt": "one\nmine\n" });
  await chat.turn(() => w.write({ "kept.txt": "two\nmine\n", "made.txt": "agent\n" }));
  w.write({ "made.txt": "agent\nmine\n" });
  await chat.undo();
  assert.deepEqual([w.read("kept.txt"), w.read("made.txt")], ["one\nmine\n", "mine\n"]);
  assert.match((await chat.prompt())!, /undid 2/);
  assert.equal(await chat.prompt(), undefined);
});

test("a write to disk that is repeated through the client is one change", async () => {
  const w = workspace({ "a.txt": "x" });
  const chat = w.chat();
  await chat.prompt();
  w.write({ "a.txt": "y" });
  await chat.review.clientWrite(w.at("a.txt"), async () => w.write({ "a.txt": "y" }));
  assert.deepEqual([chat.listed(), chat.rows()[0]!.pending.baseline.text], [["modified a.txt"], "x"]);
});

test("a change is of unknown origin until a call accounts for it", async () => {
  const w = workspace();
  const chat = w.chat();
  await chat.prompt();
  w.write({ "out.dat": "other\n", "early.txt": "agent\n" });
  await chat.review.run(() => chat.review.sweep(false));
  chat.call({ paths: [w.at("early.txt")] });
  await chat.review.afterTurn();
  assert.deepEqual(chat.listed(), ["created early.txt", "created out.dat unknown origin"]);
  const doubtful = (await preview(chat.review, {})).filter((effect) => effect.unknownOrigin);
  assert.deepEqual(
    doubtful.map((effect) => [effect.action, effect.path]),
    [["remove", w.at("out.dat")]],
  );
});

test("a command that outlives its turn is still followed", async () => {
  const w = workspace();
  const chat = w.chat();
  await chat.prompt();
  chat.call({ isCommand: true, finished: false });
  await chat.review.afterTurn();
  w.write({ "late.txt": "late\n" });
  await chat.prompt();
  assert.deepEqual(chat.listed(), ["created late.txt unknown origin"]);
});

test("rewind goes past what was kept, and spares what came from elsewhere", async () => {
  const w = workspace({ "a.txt": TEN });
  const chat = w.chat();
  await chat.turn(() => w.write({ "a.txt": `first\n${TEN}` }));
  await chat.turn(() => w.write({ "a.txt": `first\n${TEN.replace("line 5", "second")}`, "b.txt": "b\n" }));
  await chat.keepAll();
  w.write({ "out.dat": "from another process", "a.txt": `${w.read("a.txt")}mine\n` });
  const latest = everything(w.root);
  await chat.undo({ turn: 2 });
  assert.deepEqual([w.read("a.txt"), fs.readdirSync(w.root)], [`first\n${TEN}mine\n`, ["a.txt", "out.dat"]]);
  await chat.redo();
  assert.deepEqual([everything(w.root), await chat.prompt()], [latest, undefined]);
});

test("two chats at work on one file undo only their own lines", async () => {
  const w = workspace({ "a.txt": TEN });
  const [one, two] = [w.chat("one"), w.chat("two")];
  await Promise.all([one.prompt(), two.prompt()]);
  for (const [chat, from, to] of [
    [one, "line 2", "one"],
    [two, "line 8", "two"],
    [one, "line 5", "one again"],
  ] as const) {
    await sleep(20);
    w.write({ "a.txt": w.read("a.txt").replace(from, to) });
    chat.call({ paths: [w.at("a.txt")] });
    await chat.review.run(() => chat.review.sweep(false));
  }
  await Promise.all([one.review.afterTurn(), two.review.afterTurn()]);
  await one.undo();
  assert.equal(w.read("a.txt"), TEN.replace("line 8", "two"));
  await two.undo();
  assert.equal(w.read("a.txt"), TEN);
});

test("what has no copy is named, and never deleted", async () => {
  const big = Buffer.alloc(2 ** 20 + 1, "x");
  const w = workspace({
    ".gitignore": "\ufeffbuild/\r\n*.log\r\n",
    "build/old.js": "old\n",
    "big.log": big,
    "a.txt": "a\n",
  });
  const chat = w.chat();
  await chat.turn(() => {
    w.write({ "build/new.js": "new\n", "big.log": "emptied\n", "node_modules/x/index.js": "x\n", "a.txt": "b\n" });
    chat.call({ paths: [w.at("build/new.js")] });
  });
  assert.deepEqual(chat.missed(), [
    "big.log: ignored and larger than 1 MB",
    "build/new.js: there was no copy from before the change",
    "build: ignored folder",
    "node_modules: ignored folder",
  ]);
  await chat.undo();
  const left = ["build/new.js", "big.log", "node_modules/x/index.js", "a.txt"].map(w.read);
  assert.deepEqual(left, ["new\n", "emptied\n", "x\n", "a\n"]);
});

test("a file in an ignored folder or outside the roots is covered once the agent names it", async () => {
  const w = workspace({ ".gitignore": "build\n", "build/a.js": "old\n", "../plan.md": "plan\n" });
  const chat = w.chat();
  await chat.turn(async () => {
    chat.call({ reads: [w.at("build/a.js")] });
    await chat.review.run(() => chat.review.sweep(false));
    w.write({ "build/a.js": "new\n" });
    await chat.review.clientWrite(w.at("../plan.md"), async () => w.write({ "../plan.md": "changed\n" }));
  });
  await chat.undo();
  assert.deepEqual([w.read("build/a.js"), w.read("../plan.md")], ["old\n", "plan\n"]);
});

test("after a skipped snapshot, or past the limit, nothing counts as created", async () => {
  const files = { "a.txt": "a\n", ...Object.fromEntries([1, 2, 3, 4, 5].map((n) => [`many/${n}`, "old\n"])) };
  const skipped = workspace(files);
  const chat = skipped.chat();
  chat.review.skipSnapshot();
  await chat.turn(() => skipped.write({ "a.txt": "b\n" }));
  assert.deepEqual([chat.listed(), chat.review.gaps.map((gap) => gap.path)], [[], [skipped.root]]);
  await chat.turn(() => skipped.write({ "a.txt": "c\n" }));
  assert.deepEqual(chat.listed(), ["modified a.txt"]);

  const limited = workspace(files, { files: 5 });
  const other = limited.chat();
  await other.prompt();
  assert.deepEqual(
    other.review.gaps.map((gap) => gap.reason),
    ["past the limit of 5 files"],
  );
  await other.turn(() => limited.write({ "many/1": "new\n", "a.txt": "b\n" }));
  assert.deepEqual(other.listed(), ["modified a.txt"]);
});

test("a home folder is not copied", async () => {
  const w = workspace();
  const chat = w.chat("chat", { roots: [fs.realpathSync(os.homedir())] });
  await chat.prompt();
  assert.match(chat.review.gaps[0]!.reason, /too wide/);
  assert.equal(w.monitor.tree.snapshot.entries.size, 0);
});

test("several roots are covered, and a deleted working folder comes back", async () => {
  const w = workspace({ "a.txt": "a\n", "../second/b.txt": "b\n" });
  const chat = w.chat("chat", { roots: [w.root, w.at("../second")] });
  await chat.turn(() => {
    w.write({ "../second/b.txt": "changed\n" });
    fs.rmSync(w.root, { recursive: true });
  });
  await chat.undo();
  assert.deepEqual([w.read("a.txt"), w.read("../second/b.txt")], ["a\n", "b\n"]);
});

test("undo never writes through a folder that became a link", async () => {
  const w = workspace({ "src/a.txt": "ours\n", "../elsewhere/a.txt": "theirs\n" });
  const [chat, before] = [w.chat(), everything(w.root)];
  await chat.turn(() => {
    fs.rmSync(w.at("src"), { recursive: true });
    fs.symlinkSync(w.at("../elsewhere"), w.at("src"));
  });
  const failures = await chat.takeBack({ targets: [{ path: w.at("src/a.txt") }] });
  assert.deepEqual(
    failures.map((failure) => failure.reason),
    ["its folder has become a link"],
  );
  await chat.undo();
  assert.deepEqual([everything(w.root), w.read("../elsewhere/a.txt")], [before, "theirs\n"]);
});

test("a file that has grown past the limit since is left as it is", async () => {
  const w = workspace({}, { fileBytes: 2 ** 20 });
  const chat = w.chat();
  await chat.turn(() => w.write({ "data.csv": "header\n" }));
  fs.appendFileSync(w.at("data.csv"), Buffer.alloc(2 ** 20, "x"));
  assert.match((await chat.takeBack())[0]!.reason, /larger than 1 MB/);
  assert.equal(fs.statSync(path.join(w.root, "data.csv")).size, 2 ** 20 + 7);
});

test("the draft of a killed write is removed, and one of a running write is left and never listed", async () => {
  const w = workspace({ "a.txt": TEN });
  const [dead, running] = [spawnSync(process.execPath, ["--version"]).pid, process.pid].map(
    (pid) => `.gangway-${pid}-0123abcd.tmp`,
  ) as [string, string];
  const chat = w.chat();
  await chat.turn(() => w.write({ [dead]: "half", [running]: "half" }));
  await until("the draft to go", () => !fs.existsSync(w.at(dead)));
  assert.equal(w.read(running), "half");
  assert.deepEqual(chat.listed(), []);
});
