import assert from "node:assert/strict";
import fs from "node:fs";
import path from "node:path";
import { test } from "node:test";
import fc from "fast-check";
import { marked } from "marked";
import { blankRecord } from "../../../src/chats/records.js";
import { toMarkdown } from "../../../src/chats/export.js";
import { HANDOFF_CHARS, toHandoff } from "../../../src/chats/handoff.js";
import { Recorder } from "../../../src/chats/store/recorder.js";
import { ChatSearch, wordsOf } from "../../../src/chats/store/search.js";
import { ChatStore, type ChatRecord } from "../../../src/chats/store/store.js";
import { Reducer } from "../../../src/thread/reducer.js";
import { scratch, writeFiles } from "../../support/scratch.js";
import { plainly, SEEDED, threadEvent } from "../thread/arbitraries.js";

const AGENT = { id: "wire", name: "Wire" };

function record(store: ChatStore, { meta, transcript, unsent }: ChatRecord = blankRecord(AGENT, ["/w"]), prefix = "e") {
  const failures: unknown[] = [];
  const folder = store.folderOf(meta.id);
  const recorder = new Recorder(folder, {
    transcript,
    meta: () => meta,
    unsent: () => unsent,
    failed: (error) => failures.push(error),
  });
  const reducer = new Reducer(transcript, prefix);
  const prompt = (text: string) => (reducer.apply({ type: "prompt", text, attachments: [] }), recorder.flush());
  const stored = async () => (await store.transcript(meta.id)).entries.map((entry) => "text" in entry && entry.text);
  return { meta, transcript, recorder, reducer, failures, prompt, stored, folder, log: path.join(folder, "log.jsonl") };
}

test("whatever streamed comes back from the store, and any cut of its log opens as an earlier state", async () => {
  const store = new ChatStore(scratch());
  await fc.assert(
    fc.asyncProperty(fc.array(fc.array(threadEvent, { maxLength: 4 })), fc.nat(), async (batches, cut) => {
      const chat = record(store);
      const states: string[] = ["[]"];
      for (const events of [[{ type: "prompt", text: "go", attachments: [] }] as (typeof batches)[0], ...batches]) {
        for (const event of events) chat.reducer.apply(event);
        chat.recorder.flush();
        states.push(JSON.stringify(chat.transcript.entries));
      }
      assert.deepEqual(
        plainly((await store.load(chat.meta.id)).transcript.toPatches()),
        plainly(chat.transcript.toPatches()),
      );
      fs.truncateSync(chat.log, cut % fs.statSync(chat.log).size);
      assert.ok(states.includes(JSON.stringify((await store.load(chat.meta.id)).transcript.entries)));
    }),
    { ...SEEDED, numRuns: 60 },
  );
});

test("writing goes on after a torn line", async () => {
  const chat = record(new ChatStore(scratch()));
  chat.prompt("one");
  fs.appendFileSync(chat.log, '\n[{"op":"put","ent');
  chat.prompt("two");
  assert.deepEqual(await chat.stored(), ["one", "two"]);
});

test("two windows on one chat keep the text of both, even if one deletes it", async () => {
  const store = new ChatStore(scratch());
  const first = record(store);
  first.prompt("one");
  const second = record(store, await store.load(first.meta.id), "other");
  second.prompt("two");
  first.prompt("three");
  assert.deepEqual(await first.stored(), ["one", "two", "three"]);
  await store.delete(first.meta.id);
  second.prompt("four");
  assert.deepEqual(await first.stored(), ["one", "two", "four"]);
});

test("a write that fails is reported once, and made good later", async () => {
  const chat = record(new ChatStore(scratch()));
  chat.prompt("one");
  fs.renameSync(chat.log, `${chat.log}.aside`);
  fs.mkdirSync(chat.log);
  chat.prompt("two");
  chat.prompt("three");
  fs.rmdirSync(chat.log);
  fs.renameSync(`${chat.log}.aside`, chat.log);
  chat.recorder.flush();
  assert.deepEqual([chat.failures.length, await chat.stored()], [1, ["one", "two", "three"]]);
});

test("a chat in format 1 opens whole, and one from a newer version is named and left alone", async () => {
  const root = scratch();
  const newer = '{"version":2}';
  writeFiles(root, {
    "old/chat.json":
      '{"version":1,"id":"old","title":"T","agent":{"id":"a","name":"A"},"roots":["/w"],"updatedAt":5,"session":{"id":"s"}}',
    "old/log.jsonl":
      '\n[{"op":"put","entry":{"id":"1","type":"agent","text":"he"}}]\n[{"op":"append","id":"1","text":"llo"}]',
    "old/unsent.json": '{"version":1,"draft":{"text":"d","attachments":[]},"queue":[{"text":"q","attachments":[]}]}',
    "new/chat.json": newer,
  });
  const store = new ChatStore(root);
  const { meta, transcript, unsent } = await store.load("old");
  assert.deepEqual(
    [meta.session?.id, transcript.entries, unsent.draft.text, unsent.queue[0]?.text],
    ["s", [{ id: "1", type: "agent", text: "hello" }], "d", "q"],
  );
  assert.deepEqual(
    (await store.list()).unreadable.map(({ id }) => id),
    ["new"],
  );
  await assert.rejects(store.load("new"), /newer version/);
  assert.equal(fs.readFileSync(path.join(root, "new/chat.json"), "utf8"), newer);
});

test("a deleted chat is not listed while it still closes, unless the deletion fails", async () => {
  const store = new ChatStore(scratch());
  const chat = record(store);
  chat.prompt("one");
  const listed = async () => Object.values(await store.list()).flatMap((rows) => rows.map(({ id }) => id));
  await assert.rejects(store.delete(chat.meta.id, Promise.reject(new Error("stuck"))), /stuck/);
  assert.deepEqual(await listed(), [chat.meta.id]);

  let closed = () => {};
  const begunEarlier = listed();
  const deleted = store.delete(chat.meta.id, new Promise((resolve) => (closed = resolve)));
  assert.deepEqual([await begunEarlier, await listed(), fs.existsSync(chat.log)], [[], [], true]);
  closed();
  await deleted;
  assert.deepEqual([await listed(), fs.existsSync(chat.log)], [[], false]);
});

test("search finds the chats that hold every word, in any case", async () => {
  const store = new ChatStore(scratch());
  const chat = record(store);
  chat.prompt("Rename the parser");
  chat.prompt("그리고 Lexer too");
  const search = new ChatSearch(store);
  await search.index([chat.meta.id], new AbortController().signal, () => {});
  assert.deepEqual(search.find(chat.meta.id, wordsOf("lexer PARSER")), { entryId: "e1", excerpt: "그리고 Lexer too" });
  assert.equal(search.find(chat.meta.id, wordsOf("lexer absent")), undefined);
});

test("an export holds no HTML and no image, whatever was said", () => {
  const piece = fc.constantFrom(
    "<img src=x>",
    "![a](http://x/y)",
    "```",
    "````",
    "~~~",
    "`",
    "``",
    "\\",
    "\n",
    "\r",
    "\n\n",
    "- ",
    "> ",
    "    ",
    "a",
  );
  const text = fc.array(piece, { maxLength: 12, size: "max" }).map((pieces) => pieces.join(""));
  fc.assert(
    fc.property(text, (said) => {
      const { transcript } = blankRecord(AGENT, ["/w"]);
      const reducer = new Reducer(transcript, "e");
      reducer.apply({ type: "text", role: "agent", text: said });
      reducer.apply({ type: "tool", toolCallId: "t", change: { title: said, command: said } });
      assert.doesNotMatch(marked(toMarkdown({ title: said, agent: AGENT }, transcript), { async: false }), /<img/);
    }),
    { ...SEEDED, numRuns: 3000 },
  );
});

test("a handoff keeps the first request and the end, within its budget", () => {
  const entries = Array.from({ length: 500 }, (_, index) => ({
    id: `${index}`,
    type: "agent" as const,
    text: `step${index} ${"x".repeat(1000)}`,
  }));
  const handoff = toHandoff(entries, ["/w/a.ts"]);
  assert.ok(handoff.length < HANDOFF_CHARS + 500);
  assert.match(handoff, /step0 [^]*steps left out[^]*step499 [^]*- \/w\/a\.ts/);
});
