// Seeded answers of the kinds that agents write.
import type { Random } from "../support/random.js";

const WORDS =
  "the parser reads each `token` and **keeps** a [span](https://example.com) 세션 so errors point at _source_ lines".split(
    " ",
  );
const CJK = "파서는 각 **토큰**을 읽고 解析器会保留位置，`範囲`を覚えておく。 오류가 원본을 가리킵니다.".split(" ");

export const lines = (count: number, line: (index: number) => string): string =>
  Array.from({ length: count }, (_, index) => line(index)).join("\n");

/** About the size of a model's tokens. */
export const chunks = (text: string): string[] => text.match(/[^]{1,20}/gu) ?? [];

export function repeatTo(size: number, piece: () => string): string {
  let text = "";
  while (text.length < size) text += piece();
  return text;
}

export function texts(random: Random) {
  const some = (list: string[], count: number): string =>
    Array.from({ length: count }, () => list[random(list.length)]).join(" ");
  const words = (count: number): string => some(WORDS, count);
  const code = (count: number): string =>
    lines(count, (index) => `const value${index} = await load("item-${random(999)}", { retries: ${random(9)} });`);
  const fence = (count: number): string => `\`\`\`ts\n${code(count)}\n\`\`\``;
  const list = (count: number): string => lines(count, () => `- ${words(10)}`);
  const table = (count: number): string =>
    `| a | b |\n|---|---|\n${lines(count, () => `| ${words(2)} | ${words(3)} |`)}`;
  const blocks = [() => words(60), () => `## ${words(4)}`, () => list(5), () => fence(12), () => table(4)];
  return {
    words,
    code,
    fence,
    list,
    table,
    markdown: (size: number): string => repeatTo(size, () => `${blocks[random(blocks.length)]!()}\n\n`),
    cjk: (size: number): string => repeatTo(size, () => `${some(CJK, 30)}\n\n`),
  };
}

export type Texts = ReturnType<typeof texts>;
