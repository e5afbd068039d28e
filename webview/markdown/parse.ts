// Turns one block into a tree of a few known elements. Nothing here yields HTML, and nothing loads.
import { decodeHTMLStrict } from "entities/decode";
import { Lexer, Marked, type MarkedToken, type Token, type Tokens } from "marked";
import type { Block } from "./blocks.js";
import { isOpenable, looksLikePath, splitAtPaths } from "./links.js";

/** Past any of these, a block is shown as the plain text that it is. */
const MAX_ELEMENTS = 500;
const MAX_DELIMITERS = 800;
const TOO_DEEP = /^(?:[ \t]*(?:>|[-+*][ \t]|\d+[.)][ \t])){13}/m;

export type MarkdownNode = string | MarkdownElement;
export type MarkdownElement = { children: MarkdownNode[] } & (
  | { tag: "p" | "blockquote" | "ul" | "li" | "strong" | "em" | "del" | "code" | "br" | "hr" | "plain" }
  | { tag: "thead" | "tbody" | "tr" }
  | { tag: "table"; columns: number }
  | { tag: "th" | "td"; align: string | null }
  | { tag: "heading"; level: number }
  | { tag: "ol"; start: number }
  | { tag: "link"; target: string; image?: boolean }
  | { tag: "fence"; language: string }
  | { tag: "check"; checked: boolean }
);

// HTML and link definitions read as paragraphs, so that nothing an agent wrote is hidden.
const marked = new Marked({ gfm: true, breaks: true, tokenizer: { html: () => undefined, def: () => undefined } });

const pathLink = (path: string, child: MarkdownNode): MarkdownNode => ({
  tag: "link",
  target: path,
  children: [child],
});

function convertAll(tokens: Token[], inLink = false): MarkdownNode[] {
  return tokens.flatMap((token) => convert(token as MarkedToken, inLink));
}

function convertTable({ header, rows }: Tokens.Table): MarkdownNode {
  const row = (cells: Tokens.TableCell[], tag: "th" | "td"): MarkdownNode => ({
    tag: "tr",
    children: cells.map(({ align, tokens }) => ({ tag, align, children: convertAll(tokens) })),
  });
  return {
    tag: "table",
    columns: header.length,
    children: [
      { tag: "thead", children: [row(header, "th")] },
      { tag: "tbody", children: rows.map((cells) => row(cells, "td")) },
    ],
  };
}

function convert(token: MarkedToken, inLink: boolean): MarkdownNode | MarkdownNode[] {
  switch (token.type) {
    case "space":
      return [];
    case "paragraph":
      return { tag: "p", children: convertAll(token.tokens) };
    case "heading":
      return { tag: "heading", level: token.depth, children: convertAll(token.tokens) };
    case "blockquote":
    case "strong":
    case "em":
    case "del":
      return { tag: token.type, children: convertAll(token.tokens, inLink) };
    case "br":
    case "hr":
      return { tag: token.type, children: [] };
    case "list": {
      const children = convertAll(token.items);
      return token.ordered ? { tag: "ol", start: Number(token.start), children } : { tag: "ul", children };
    }
    case "list_item":
      return { tag: "li", children: convertAll(token.tokens) };
    case "checkbox":
      return { tag: "check", checked: token.checked, children: [] };
    case "table":
      return convertTable(token);
    case "code":
      return { tag: "fence", language: token.lang?.split(/\s/)[0] ?? "", children: [token.text] };
    case "codespan": {
      const code: MarkdownNode = { tag: "code", children: [token.text] };
      return !inLink && looksLikePath(token.text) ? pathLink(token.text, code) : code;
    }
    case "link":
    case "image": {
      const target = decodeHTMLStrict(token.href);
      const image = token.type === "image";
      const children = token.text ? convertAll(token.tokens ?? [], true) : [image ? "image" : target];
      return !inLink && isOpenable(target) ? { tag: "link", target, image, children } : children;
    }
    case "text": {
      if (token.tokens) return convertAll(token.tokens, inLink);
      const text = decodeHTMLStrict(token.raw);
      return inLink ? text : splitAtPaths(text).map((part, index) => (index % 2 ? pathLink(part, part) : part));
    }
    case "escape":
      return token.text;
    default:
      // Table cells have no other way to break a line.
      return /^<br ?\/?>$/i.test(token.raw) ? { tag: "br", children: [] } : token.raw;
  }
}

function countElements(nodes: MarkdownNode[]): number {
  return nodes.reduce(
    (sum: number, node) => (typeof node === "string" ? sum : sum + 1 + countElements(node.children)),
    0,
  );
}

export function parse({ text, start, repeatsHead, references }: Block): MarkdownNode[] {
  const plain: MarkdownNode[] = [{ tag: "plain", children: [text.trimEnd()] }];
  if (TOO_DEEP.test(text) || (text.match(/[*_~[<]/g)?.length ?? 0) > MAX_DELIMITERS) return plain;
  const lexer = new Lexer(marked.defaults);
  Object.assign(lexer.tokens.links, references);
  // The dash of a list item that is still arriving would make a heading of the line above.
  const nodes = convertAll(lexer.lex(text.replace(/\n *- ?$/, "")));
  const [first] = nodes;
  if (typeof first === "object" && first.tag === "ol") first.start = start ?? first.start;
  if (typeof first === "object" && first.tag === "table" && repeatsHead) first.children.shift();
  return countElements(nodes) > MAX_ELEMENTS ? plain : nodes;
}

/** What the page's text nodes hold, joined. */
export function textOf(nodes: MarkdownNode[]): string {
  return nodes.map((node) => (typeof node === "string" ? node : textOf(node.children))).join("");
}
