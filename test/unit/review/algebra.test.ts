import assert from "node:assert/strict";
import { test } from "node:test";
import fc from "fast-check";
import { ABSENT, bytesOfText, contentOf, sameContent, type Content } from "../../../src/review/content.js";
import { currentContent, decideRecord, pendingOf, recordContent, recordOf } from "../../../src/review/file-record.js";

const runs = { seed: 4, numRuns: 600 };
const text = (value: string): Content => ({ shape: { type: "text", mode: 0o644 }, text: value });
const GONE: Content = { shape: ABSENT, text: "" };
const linesOf = (content: Content) => content.text.split("\n").filter(Boolean);

const splice = fc.record({ at: fc.nat(12), remove: fc.nat(3), add: fc.nat(3), common: fc.boolean() });
const action = fc.oneof(
  { weight: 4, arbitrary: fc.record({ type: fc.constant("agent"), edits: fc.array(splice, { maxLength: 3 }) }) },
  { weight: 3, arbitrary: fc.record({ type: fc.constant("user"), edits: fc.array(splice, { maxLength: 2 }) }) },
  {
    weight: 7,
    arbitrary: fc.record({
      type: fc.constantFrom("prompt", "delete", "keepHunk", "keep", "undoHunk", "undo", "rewind"),
      pick: fc.nat(9),
    }),
  },
);

test("in any interleaving, no decision loses the user's text, and redo reverses undo", () => {
  fc.assert(
    fc.property(
      fc.boolean(),
      fc.boolean(),
      fc.array(action, { maxLength: 25, size: "max" }),
      (exists, repeats, actions) => {
        let record = recordOf(
          exists ? text(repeats ? "user a\n}\nuser b\n}\nuser c\n" : "user a\nuser b\nuser c\n") : GONE,
        );
        let [turn, serial] = [1, 0];
        const now = () => currentContent(record);
        const own = (content: Content) => linesOf(content).filter((line) => line.startsWith("user"));
        // All that the user wrote and has not deleted, by hand or by keeping the agent's deletion.
        const owed = new Set(own(now()));

        for (const step of actions) {
          const before = now();
          if ("edits" in step) {
            const lines = linesOf(before);
            for (const { at, remove, add, common } of step.edits) {
              const added = Array.from({ length: add }, (_, i) =>
                repeats && common && i === 1 ? "}" : `${step.type} ${++serial}`,
              );
              lines.splice(at % (lines.length + 1), remove, ...added);
            }
            const next = text(lines.map((line) => `${line}\n`).join(""));
            record = recordContent(record, next, step.type === "user" ? "outside" : turn);
            assert.deepEqual(now(), next);
            if (step.type === "agent") continue;
            for (const line of own(before)) if (!lines.includes(line)) owed.delete(line);
            const typed = own(next).filter((line) => !own(before).includes(line));
            for (const line of typed) owed.add(line);
            const shown = pendingOf(record)?.hunks.flatMap((hunk) => hunk.added.map((n) => next.text.split("\n")[n]!));
            assert.ok(!typed.some((line) => shown?.includes(line)), "typing shows as a hunk");
          } else if (step.type === "prompt") turn++;
          else if (step.type === "delete") record = recordContent(record, GONE, turn);
          else {
            const hunks = pendingOf(record)?.hunks ?? [];
            const hunk = step.type.endsWith("Hunk") ? hunks[step.pick % hunks.length] : undefined;
            if (step.type.startsWith("keep")) {
              for (const kept of hunk ? [hunk] : hunks) for (const line of kept.removed) owed.delete(line.trimEnd());
              record = decideRecord(record, { type: "keep" }, hunk?.ids);
              assert.deepEqual(now(), before);
              assert.equal(pendingOf(record)?.hunks.length ?? 0, hunk ? hunks.length - 1 : 0);
              continue;
            }
            const id = ++serial;
            const rewind = { type: "rewind", id, turn: 1 + (step.pick % turn) } as const;
            const undone = decideRecord(record, step.type === "rewind" ? rewind : { type: "undo", id }, hunk?.ids);
            const redone = decideRecord(undone, { type: "redo", id });
            assert.deepEqual([currentContent(redone), pendingOf(redone)], [before, pendingOf(record)]);
            record = undone;
            for (const line of own(before)) assert.ok(own(now()).includes(line), `${step.type} lost "${line}"`);
            if (step.type === "undo") assert.equal(pendingOf(record), undefined);
          }
        }
        const left = own(currentContent(decideRecord(record, { type: "undo", id: ++serial })));
        assert.deepEqual(
          [...owed].filter((line) => !left.includes(line)),
          [],
        );
        const rewound = currentContent(decideRecord(record, { type: "rewind", id: ++serial, turn: 1 }));
        // Among repeated lines an edit can look like a move, and a line that the user moved is theirs.
        if (!repeats) assert.doesNotMatch(rewound.text, /agent/);
      },
    ),
    runs,
  );
});

const messy = fc.array(fc.constantFrom("a", "b", "\xe9", "\n", "\n", "\r\n", "\r"), { maxLength: 14 });
const version = fc.oneof({ weight: 6, arbitrary: messy.map((parts) => text(parts.join(""))) }, fc.constant(GONE));

test("a rewind gives back each turn's bytes, whatever was kept since", () => {
  fc.assert(
    fc.property(version, fc.array(fc.tuple(version, fc.boolean()), { maxLength: 6 }), (first, turns) => {
      let [record, baseline] = [recordOf(first), first];
      turns.forEach(([content, kept], i) => {
        record = recordContent(record, content, i + 1);
        assert.deepEqual(currentContent(record), content);
        if (kept) [record, baseline] = [decideRecord(record, { type: "keep" }), content];
      });
      [first, ...turns.map(([content]) => content)].forEach((content, i) => {
        assert.deepEqual(currentContent(decideRecord(record, { type: "rewind", id: 1, turn: i + 1 })), content);
      });
      for (let id = 1, hunk; (hunk = pendingOf(record)?.hunks.at(id % 2 ? 0 : -1)); id++) {
        record = decideRecord(record, { type: "undo", id }, hunk.ids);
      }
      assert.ok(sameContent(currentContent(decideRecord(record, { type: "undo", id: 99 })), baseline));
    }),
    runs,
  );
});

test("any bytes are either text that encodes back exactly, or a whole file", () => {
  const bom = fc.constantFrom([], [0xef, 0xbb, 0xbf], [0xff, 0xfe], [0xfe, 0xff]);
  fc.assert(
    fc.property(bom, fc.uint8Array({ maxLength: 8 }), (start, rest) => {
      const bytes = Buffer.from([...start, ...rest]);
      const { shape, text: body } = contentOf({ type: "file", hash: "h", mode: 0 }, bytes);
      assert.deepEqual(shape.type === "text" ? bytesOfText(body, shape.bom) : body, shape.type === "text" ? bytes : "");
    }),
    runs,
  );
});

function after(first: string, ...edits: [author: number | "outside", text: string][]) {
  const record = edits.reduce((old, [by, next]) => recordContent(old, text(next), by), recordOf(text(first)));
  return {
    hunks: pendingOf(record)?.hunks ?? [],
    undone: currentContent(decideRecord(record, { type: "undo", id: 1 })).text,
  };
}

test("typing beside a hunk stays on its side of it, and typing inside it is noticed", () => {
  const beside = after("a\nb\nc\n", [1, "a\nB\nc\n"], ["outside", "a\nabove\nB\nbelow\nc\n"]);
  assert.deepEqual([beside.undone, beside.hunks[0]!.typedIn], ["a\nabove\nb\nbelow\nc\n", false]);
  const inside = after("a\nb\n", [1, "a\nB\nC\n"], ["outside", "a\nB\nmine\nC\n"]);
  assert.deepEqual([inside.undone, inside.hunks.length, inside.hunks[0]!.typedIn], ["a\nb\nmine\n", 1, true]);
});

test("stashing and popping leaves the review as it was", () => {
  assert.deepEqual(after("a\nb\n", [1, "a\nB\n"], ["outside", "a\nb\n"]).hunks, []);
  assert.equal(after("a\nb\n", [1, "a\nB\n"], ["outside", "a\nb\n"], ["outside", "a\nB\n"]).undone, "a\nb\n");
});

test("a save that evens out line endings does not adopt the agent's lines", () => {
  assert.equal(
    after("a\r\nb\r\n", [1, "a\r\nnew\nb\r\n"], ["outside", "a\r\nnew\r\nb\r\nmine"]).undone,
    "a\r\nb\r\nmine",
  );
});

test("what the agent changed and changed back is the user's to edit", () => {
  assert.deepEqual(after("a\nb\n", [1, "a\nB\n"], [2, "a\nb\n"], ["outside", "a\nmine\n"]).hunks, []);
});
