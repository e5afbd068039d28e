import assert from "node:assert/strict";
import { it } from "node:test";
import fc from "fast-check";
import { LineSearch } from "../../../src/adk/coding/line-search.js";

const ATOMS = String.raw`a b . ^ $ \s \s* \S+ \b \B [^a] [^b]* a? (?!\s) (?<!\s) (?=b) (?:a|$) (?<n>a) \W`.split(" ");

it("finds the lines that match when each is tried alone", () => {
  const text = fc.array(fc.constantFrom("a", "b", " ", "\n", "\r\n", "\r"), { maxLength: 8 }).map((it) => it.join(""));
  const source = fc.uniqueArray(fc.constantFrom(...ATOMS), { minLength: 1, maxLength: 4 }).map((it) => it.join(""));
  const property = fc.property(source, fc.array(text, { maxLength: 3 }), (source, texts) => {
    const expected = texts.flatMap((text, which) =>
      (text.match(/[^\n]*\n|[^\n]+/g) ?? [])
        .map((line, index) => [which, index + 1, line.replace(/\r?\n$/, "")] as const)
        .filter(([, , line]) => new RegExp(source).test(line)),
    );
    assert.deepEqual(new LineSearch(source).in(texts, 100), expected);
  });
  fc.assert(property, { seed: 1, numRuns: 2000 });
});

it("falls back on lines when a pattern is slow or too deep on the whole text", () => {
  for (const [source, line] of [
    ["[^z]*z!", "ab"],
    ["^(a|b|\\s)*z!", "ab".repeat(40)],
  ] as const) {
    const text = `${`${line}\n`.repeat(100_000)}z\nabz!\n`;
    assert.deepEqual(new LineSearch(source).in([text], 100), [[0, 100_002, "abz!"]]);
  }
});
