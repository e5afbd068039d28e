import assert from "node:assert/strict";
import { test } from "node:test";
import fc from "fast-check";
import { propose } from "../../../src/chats/proposal.js";
import { SEEDED } from "../thread/arbitraries.js";

const diff = (oldText: string | undefined, newText: string) => ({
  type: "diff" as const,
  path: "/f",
  oldText,
  newText,
});

test("hunks of a file, with either line ending, give the whole edited file", () => {
  const edits = fc.array(fc.option(fc.string({ unit: fc.constantFrom("a", "$&", "\n", "한") })), { minLength: 1 });
  fc.assert(
    fc.property(edits, fc.constantFrom("\n", "\r\n"), (replacements, ending) => {
      const lines = replacements.map((_, index) => `<${index}>`);
      const diffs = replacements.flatMap((text, index) =>
        text === null ? [] : diff(`${lines[index]}\n`, `${text}\n`),
      );
      const file = propose("/f", lines.map((line) => line + ending).join(""), diffs, {});
      assert.deepEqual(
        [file.whole, file.after],
        [true, lines.map((line, index) => `${replacements[index] ?? line}\n`).join("")],
      );
    }),
    SEEDED,
  );
});

test("a fragment is placed only where it occurs exactly once", () => {
  const text = fc.string({ unit: fc.constantFrom("a", "b", "\n"), minLength: 1, maxLength: 12 });
  fc.assert(
    fc.property(
      text,
      text.map((it) => it.slice(0, 3)),
      (current, fragment) => {
        const places = Array.from(current).filter((_, at) => current.startsWith(fragment, at)).length;
        assert.equal(propose("/f", current, [diff(fragment, "X")], {}).whole, places === 1);
      },
    ),
    SEEDED,
  );
});

test("a line number or replace-all settles a fragment that occurs twice", () => {
  const twice = "a x\nb x\n";
  assert.equal(propose("/f", twice, [diff("x", "y")], { line: 2 }).after, "a x\nb y\n");
  assert.equal(propose("/f", twice, [diff("x", "y")], { replacesAll: true }).after, "a y\nb y\n");
  assert.deepEqual(propose("/f", twice, [diff("x", "y")], { line: 9 }), {
    path: "/f",
    before: "x",
    after: "y",
    whole: false,
  });
});

test("an overwrite that the agent calls a new file shows what would be lost", () => {
  assert.equal(propose("/f", "precious\n", [diff(undefined, "fresh\n")], {}).before, "precious\n");
});
