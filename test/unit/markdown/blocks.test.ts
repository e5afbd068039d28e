import assert from "node:assert/strict";
import { test } from "node:test";
import fc from "fast-check";
import {
  BlockStream,
  MAX_BLOCK_CHARS,
  MAX_BLOCK_LINES,
  splitBlocks,
  wholeCode,
} from "../../../webview/markdown/blocks.js";
import { parse, textOf } from "../../../webview/markdown/parse.js";

const RUNS = { seed: 20, numRuns: 200 };
const lines = (count: number, line: (index: number) => string) =>
  Array.from({ length: count }, (_, index) => `${line(index)}\n`).join("");
const shown = (text: string) =>
  splitBlocks(text)
    .map((block) => (block.type === "code" ? block.text : textOf(parse(block))))
    .join(" ");

// Each § becomes a word of its own. None stands where Markdown hides text: in a fence's info or a surplus cell.
const PIECES = [
  ["§\n", "§ **§** `§` _§_\n", "\n", "\n\n", "# §\n", "> §\n", "---\n", "§\r\n", "\r\n", "<div>§</div>\n", "[§]: §\n"],
  ["- §\n", "  - §\n", "1. §\n", "   §\n", "      §\n", "\t§\n", "- [x] §\n", "- ```\n", "**§\n", "§ 🌍 세션\n"],
  ["```\n", "```ts\n", "  ```\n", "~~~\n", "````\n", "\n| § | § |\n|---|---|\n| § | § |\n", "| § | § |\n"],
].flat();
const documents = fc
  .array(
    fc.oneof(
      { weight: 12, arbitrary: fc.constantFrom(...PIECES) },
      fc.tuple(fc.constantFrom(...PIECES), fc.integer({ min: 20, max: 130 })).map(([piece, n]) => piece.repeat(n)),
      fc.integer({ min: 500, max: 2500 }).map((n) => `${"§ ".repeat(n)}\n`),
    ),
    { maxLength: 30, size: "max" },
  )
  .map((pieces) => {
    let count = 0;
    return pieces.join("").replaceAll("§", () => `w${count++}w`);
  });
const noise = fc
  .array(fc.constantFrom(..."`~|-:>*1. \n\n\r\ta".split(""), "```", "🌍".repeat(1500), " ".repeat(3000)), {
    maxLength: 80,
    size: "max",
  })
  .map((pieces) => pieces.join(""));

test("streaming gives the same blocks as one shot, and leaves settled blocks alone", () => {
  const sizes = fc.array(fc.oneof(fc.integer({ min: 1, max: 12 }), fc.integer({ min: 1, max: 9000 })), {
    minLength: 1,
  });
  fc.assert(
    fc.property(fc.oneof(documents, noise), sizes, fc.constantFrom("markdown", "plain"), (text, sizes, format) => {
      const stream = new BlockStream(format);
      for (let at = 0, turn = 0; at < text.length; turn++) {
        const before = [...stream.blocks];
        const size = sizes[turn % sizes.length]! + (turn > 300 ? 500 : 0);
        const unchanged = stream.append(text.slice(at, (at += size)));
        assert.ok(before.slice(0, unchanged).every((block, index) => block === stream.blocks[index]));
        assert.ok(before.length - unchanged <= 4, "too much is scanned again");
      }
      assert.deepEqual(stream.blocks, splitBlocks(text, format));
    }),
    RUNS,
  );
});

test("every word is shown, once and in order", () => {
  fc.assert(
    fc.property(documents, (text) => assert.deepEqual(shown(text).match(/w\d+w/g), text.match(/w\d+w/g))),
    RUNS,
  );
});

test("plain text is sliced without any change", () => {
  fc.assert(
    fc.property(fc.oneof(documents, noise), (text) => {
      const blocks = splitBlocks(text, "plain");
      assert.equal(blocks.map((block) => block.text).join(""), text);
    }),
    RUNS,
  );
});

test("blocks are bounded and hold whole characters", () => {
  fc.assert(
    fc.property(fc.oneof(documents, noise), (text) => {
      for (const block of splitBlocks(text)) {
        assert.ok(block.text.length <= MAX_BLOCK_CHARS * (block.repeatsHead ? 2 : 1));
        assert.ok(block.text.split("\n").length <= MAX_BLOCK_LINES + 3);
        assert.doesNotMatch(block.text, /\p{Surrogate}/u);
      }
    }),
    RUNS,
  );
});

test("a fence keeps its blank lines and inner fences, and ends at its own marker", () => {
  const blocks = splitBlocks("Before\n````md\n```\na\n\nb\n```\n````\nAfter");
  assert.deepEqual(
    blocks.map(({ type, text }) => [type, text]),
    [
      ["markdown", "Before\n"],
      ["code", "```\na\n\nb\n```\n"],
      ["markdown", "After"],
    ],
  );
});

test("a loose list with code in an item stays one block", () => {
  const list = "1. One\n\n   ```sh\n   a\n\n   b\n   ```\n\n   More\n\n2. Two\n\n";
  assert.deepEqual(
    splitBlocks(`${list}After`).map(({ text }) => text),
    [list, "After"],
  );
});

test("any slice of a long fence copies all of it, also from within a list", () => {
  const code = lines(500, (index) => `  line ${index}`);
  for (const text of [
    `\`\`\`py\n${code}\`\`\`\n`,
    `- Item\n  \`\`\`py\n${code.replace(/^(?=.)/gm, "  ")}  \`\`\`\n- Next`,
  ]) {
    const blocks = splitBlocks(text);
    const slices = blocks.filter(({ type }) => type === "code");
    assert.ok(slices.length > 5);
    for (const slice of slices) assert.deepEqual([slice.language, wholeCode(blocks, slice)], ["py", code]);
  }
});

test("the slices of a list count on, and those of a table stay a table with one head", () => {
  const starts = splitBlocks(lines(70, () => "1. item")).map((block) => (parse(block)[0] as { start: number }).start);
  assert.deepEqual(starts, [1, 31, 61]);
  const tables = splitBlocks(`Intro\n| a | b |\n|---|---|\n${lines(200, (index) => `| ${index} | x |`)}`).slice(1);
  const trees = tables.map((block) => JSON.stringify(parse(block)));
  assert.ok(trees.length > 2 && trees.every((tree) => tree.startsWith('[{"tag":"table"')));
  assert.deepEqual([trees.join().match(/"thead"/g)?.length, trees.join().match(/"tr"/g)?.length], [1, 201]);
});
