// Reference-style links, whose definitions may stand in any block of a text.
import { Lexer } from "marked";
import type { Block } from "./blocks.js";
import { isOpenable, looksLikePath } from "./links.js";

const DEFINITION = /^ {0,3}\[[^[\]\n]{1,200}\]:[ \t]*\S.*$/gm;
const MAX_DEFINITIONS = 500;

/** `[Note]: important` has the form of a definition, but is prose. */
const isAddress = (href: string): boolean => isOpenable(href) && (href.includes(":") || looksLikePath(href));

/** Gives the text's definitions to each block that may use them. The other blocks keep their identity. */
export function withReferences(blocks: readonly Block[]): readonly Block[] {
  const mentions = ({ type, text }: Block, mark: string): boolean => type === "markdown" && text.includes(mark);
  const lines = blocks.flatMap((block) => (mentions(block, "]:") && block.text.match(DEFINITION)) || []);
  if (!lines.length) return blocks;
  const lexer = new Lexer();
  lexer.blockTokens(lines.slice(0, MAX_DEFINITIONS).join("\n\n"));
  const references = Object.fromEntries(Object.entries(lexer.tokens.links).filter(([, { href }]) => isAddress(href)));
  return blocks.map((block) => (mentions(block, "[") ? { ...block, references } : block));
}
