import assert from "node:assert/strict";
import { test } from "node:test";
import { splitBlocks } from "../../../webview/markdown/blocks.js";
import { type MarkdownElement, type MarkdownNode, parse, textOf } from "../../../webview/markdown/parse.js";
import { withReferences } from "../../../webview/markdown/references.js";

const tree = (text: string) => withReferences(splitBlocks(text)).flatMap(parse);
const elements = (nodes: MarkdownNode[]): MarkdownElement[] =>
  nodes.flatMap((node) => (typeof node === "string" ? [] : [node, ...elements(node.children)]));
const targets = (text: string) => elements(tree(text)).flatMap((node) => (node.tag === "link" ? node.target : []));

test("HTML stays text, and entities are decoded once, outside code", () => {
  assert.equal(textOf(tree('<script>a && b</script> <b id="x">c</b>')), '<script>a && b</script> <b id="x">c</b>');
  assert.equal(textOf(tree("&lt; &amp;amp; &#x1F30D; &copy a\\&amp; `&lt;`")), "< &amp; 🌍 &copy a&amp; &lt;");
});

test("only allowed schemes and paths become links", () => {
  const refused = [
    "javascript:alert(1)",
    "JaVaScript&#58;x",
    "command:workbench.action.quit",
    "vscode://x",
    "data:text/html,x",
    "//host/share",
    "#top",
    "<java&#9;script:x>",
  ];
  for (const target of refused) {
    assert.deepEqual([targets(`[label](${target})`), textOf(tree(`[label](${target})`))], [[], "label"], target);
  }
  for (const target of [
    "https://example.com/?a=1&b=2",
    "mailto:a@example.com",
    "file:///a/b.ts",
    "src/a.ts#L3",
    "a.ts:3",
    "Makefile",
  ]) {
    assert.deepEqual(targets(`[label](${target})`), [target]);
  }
});

test("a reference finds its definition in any block, and no definition is hidden", () => {
  const uses = "[One][A  b], [two][], [three], [four][bad], [Note], [five][code] and [constructor]";
  const defined = `[a b]: https://example.com/1 "Title"\n[two]: <src/b.ts>\n[THREE]: mailto:c@example.com`;
  const others = "[bad]: command:quit\n\n[Note]: important\n\n```\n[code]: https://example.com/5\n```";
  const [first, ...rest] = tree(`${uses}\n\n${defined}\n\n${others}`);
  assert.deepEqual(
    elements([first!]).flatMap((node) => (node.tag === "link" ? node.target : [])),
    ["https://example.com/1", "src/b.ts", "mailto:c@example.com"],
  );
  assert.equal(textOf([first!]), "One, two, three, [four][bad], [Note], [five][code] and [constructor]");
  assert.match(textOf(rest), /example\.com\/1.*command:quit.*\[Note\]: important/);
});

test("paths are found in code and prose, and other dotted words are left alone", () => {
  assert.deepEqual(targets("See src/a.ts:12, (README.md) and `C:\\x\\b.rs`, `app/[id]/page.tsx` or ./문서/글.txt."), [
    "src/a.ts:12",
    "README.md",
    "C:\\x\\b.rs",
    "app/[id]/page.tsx",
    "./문서/글.txt",
  ]);
  assert.deepEqual(
    targets("Node.js and/or `console.log`, e.g. 1.5/2.5 or `.ts` files, `cat a.ts`, `response.json()`, res.json()"),
    [],
  );
});

test("a task list shows marks in place of its brackets", () => {
  for (const text of ["- [x] a\n- [ ] b", "- [x] a\n\n- [ ] b"]) {
    assert.deepEqual(
      elements(tree(text)).flatMap((node) => (node.tag === "check" ? node.checked : [])),
      [true, false],
    );
    assert.equal(textOf(tree(text)), "ab");
  }
});

test("a list that is just starting makes no heading of the line above", () => {
  assert.deepEqual(
    elements(tree("Steps:\n-")).map(({ tag }) => tag),
    ["p"],
  );
});

test("past the caps on nesting, delimiters and elements, a block is plain text", () => {
  const wide = `${"|a".repeat(600)}|\n${"|-".repeat(600)}|`;
  for (const text of [
    `${">".repeat(3000)} a`,
    `${"- ".repeat(1500)}a`,
    "*a ".repeat(1300),
    "[".repeat(3000),
    "`a` ".repeat(900),
    wide,
  ]) {
    assert.deepEqual(tree(text), [{ tag: "plain", children: [text.trimEnd()] }]);
  }
});
