import assert from "node:assert/strict";
import { spawn } from "node:child_process";
import { once } from "node:events";
import fs from "node:fs";
import path from "node:path";
import { test } from "node:test";
import { hashOf } from "../../../src/review/store.js";
import { until } from "../../support/wait.js";
import { everything, workspace } from "./workspace.js";

const DAY = 86_400_000;
const many = (count: number) =>
  Object.fromEntries(Array.from({ length: count }, (_, i) => [`d${i % 20}/${i}`, `${i}\n`]));
const copies = (w: ReturnType<typeof workspace>) =>
  w.store.list("objects").flatMap((name) => w.store.list(`objects/${name}`));

test("the review and its redo survive a reload, and edits made meanwhile are the user's", async () => {
  const w = workspace({ "a.txt": "a\nb\n", "image.bin": Buffer.of(0, 1) });
  const first = w.chat();
  await first.turn(() => w.write({ "a.txt": "A\nb\n", "image.bin": Buffer.of(0, 2) }));
  await first.undo({ targets: [{ path: w.at("image.bin") }] });
  first.review.dispose();
  w.write({ "a.txt": "A\nb\nmine\n" });
  const second = w.chat("chat", { window: w.newWindow() });
  await second.redo();
  assert.deepEqual(second.listed(), ["modified a.txt", "modified image.bin binary or large"]);
  await second.undo();
  assert.deepEqual([w.read("a.txt"), w.read("image.bin")], ["a\nb\nmine\n", "\0\x01"]);
});

test("what a killed turn had no time to store is found on reopening, unless it came much later", async () => {
  const files = {
    "a.txt": "a\n",
    "b.txt": "b\n",
    "gone.txt": "gone\n",
    "mine.txt": "old\n",
    ".gitignore": "out\n",
    "out/x": "x\n",
  };
  const w = workspace(files);
  const killed = w.chat();
  await killed.turn(() => w.write({ "a.txt": "first\n" }));
  w.write({ "mine.txt": "mine\n" });
  const before = everything(w.root);
  await killed.prompt();
  // The store as a kill at this moment leaves it.
  for (const id of ["soon", "late"])
    fs.cpSync(path.join(w.store.folder, "chats/chat"), path.join(w.store.folder, "chats", id), { recursive: true });
  killed.review.dispose();
  w.write({ "a.txt": "second\n", "b.txt": "B\n", "new.txt": "new\n", ".gitignore": "" });
  fs.rmSync(w.at("gone.txt"));

  const turn = w.store.read<object>("chats/late/turn.json");
  w.store.write("chats/late/turn.json", { ...turn, startedAt: Date.now() - DAY, aliveAt: Date.now() - DAY });
  const late = w.chat("late", { window: w.newWindow() });
  await late.review.ready;
  assert.doesNotMatch(late.listed().join(), /unknown origin/);

  const soon = w.chat("soon", { window: w.newWindow() });
  await soon.review.ready;
  const expected = ["modified .gitignore", "modified a.txt", "modified b.txt", "deleted gone.txt", "created new.txt"];
  assert.deepEqual(
    soon.listed(),
    expected.map((row) => `${row} unknown origin`),
  );
  await soon.undo({ turn: 2 });
  assert.deepEqual([everything(w.root), soon.warnings], [before, []]);
  soon.review.dispose();
  assert.equal(w.store.read("chats/soon/turn.json"), undefined);
});

test("only the user can read the store, and it grows with changes, not with turns", async () => {
  const w = workspace(many(30));
  const chat = w.chat();
  await chat.turn(() => w.write({ "d1/1": "changed\n" }));
  for (let turn = 0; turn < 20; turn++) await chat.turn(() => {});
  chat.review.dispose();
  assert.equal(copies(w).length, 32, "30 files, one change and one list of them all");
  for (const name of Object.keys(everything(w.store.folder))) {
    assert.equal(fs.statSync(path.join(w.store.folder, name)).mode & 0o077, 0, name);
  }
});

test("pruning keeps what is needed, then drops what was unused for a month, even under an open window", async () => {
  const w = workspace({ "image.bin": Buffer.of(0, 1), "a.txt": "a\n" });
  const chat = w.chat();
  await chat.turn(() => w.write({ "image.bin": Buffer.of(0, 2) }));
  chat.review.dispose();
  const stray = w.store.put(Buffer.from("stray"));
  await w.store.prune(Date.now() + 2 * DAY);
  assert.throws(() => w.store.get(stray), /missing or damaged/);
  assert.deepEqual(w.store.get(hashOf(Buffer.of(0, 2))), Buffer.of(0, 2));
  await w.store.prune(Date.now() + 40 * DAY);
  assert.deepEqual([copies(w), w.store.list("chats"), w.store.list("roots")], [[], [], []]);

  const next = w.chat("next");
  await next.turn(() => w.write({ "a.txt": "b\n" }));
  await next.undo();
  assert.equal(w.read("a.txt"), "a\n");
});

test("a ledger from a newer version is refused and left intact", async () => {
  const w = workspace({ "a.txt": "a\n", "../store/chats/chat/chat.json": '{"version":99}' });
  const [before, chat] = [everything(w.store.folder), w.chat()];
  await chat.turn(() => chat.review.clientWrite(w.at("a.txt"), async () => w.write({ "a.txt": "b\n" })));
  chat.review.dispose();
  assert.match(chat.warnings.join(), /newer version of Gangway/);
  assert.deepEqual([everything(w.store.folder), w.read("a.txt")], [before, "b\n"]);
});

test("a torn record is reported, and the others still open", async () => {
  const w = workspace({ "a.txt": "a\n", "b.txt": "b\n" });
  const first = w.chat();
  await first.turn(() => w.write({ "a.txt": "A\n", "b.txt": "B\n" }));
  first.review.dispose();
  fs.truncateSync(path.join(w.store.folder, `chats/chat/files/${hashOf(w.at("a.txt"))}.json`), 30);
  const second = w.chat("chat", { window: w.newWindow() });
  await second.review.ready;
  assert.deepEqual(second.listed(), ["modified b.txt"]);
  assert.match(second.warnings.join(), /damaged/);
});

test("a store that cannot be written holds up no prompt, says so, and deletes nothing", async () => {
  const w = workspace({ "a.txt": "a\n", "../store": "a file in the folder's place" });
  const chat = w.chat();
  await chat.turn(() => w.write({ "a.txt": "b\n", "new.txt": "new\n" }));
  await chat.undo();
  assert.deepEqual([chat.missed().length, w.read("a.txt"), w.read("new.txt")], [2, "b\n", "new\n"]);
  await until("the warning", () => chat.warnings.some((warning) => warning.includes("could not be stored")));
});

test("two windows on a large tree share a store that a third was killed in", async () => {
  const w = workspace(many(3200));
  const source = (name: string) => JSON.stringify(path.resolve("src/review", name));
  const script = `
    const [{ Tree }, { Store }, { LIMITS }] = await Promise.all([${["tree.ts", "store.ts", "snapshot.ts"].map(source).join()}].map((m) => import(m)));
    await new Tree(new Store(process.argv[1]), LIMITS).sweep(process.argv[2], { extend: true, progress: (n) => n > 100 && process.kill(process.pid, "SIGKILL") });`;
  const child = spawn(process.execPath, ["--import=tsx", "--input-type=module", "-e", script, w.store.folder, w.root]);
  assert.deepEqual(await once(child, "exit"), [null, "SIGKILL"]);

  const [one, two, before] = [w.chat("one"), w.chat("two", { window: w.newWindow() }), everything(w.at("d0"))];
  await Promise.all([one.turn(() => {}), two.turn(() => {})]);
  await two.turn(() => {
    fs.rmSync(w.at("d0"), { recursive: true });
    w.write({ "d19/3199": "last\n" });
  });
  assert.equal(two.listed().at(-1), "modified d19/3199");
  await two.undo();
  assert.deepEqual([everything(w.at("d0")), one.warnings, two.warnings], [before, [], []]);
});
