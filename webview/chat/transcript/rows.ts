// Lays a thread out as a flat list of small rows: a head, the blocks and other parts of a body, a foot.
import type { Entry, ToolContent, ToolEntry } from "../../../src/thread/entries.js";
import { BlockStream, splitBlocks, type Block } from "../../markdown/blocks.js";
import { withReferences } from "../../markdown/references.js";
import type { ListRow } from "../../shared/virtual-list.js";
import type { Item } from "../thread.js";

const MAX_DEPTH = 6;
const SHORT_OUTPUT_CHARS = 800;
const LINE_PX = 20;

export type Part =
  | { type: "head"; entry: Entry; open: boolean; live: boolean }
  | { type: "block"; block: Block; siblings: readonly Block[] }
  | { type: "content"; content: ToolContent }
  | { type: "command"; text: string }
  | { type: "raw"; label: string; text: string }
  | { type: "attachments" }
  | { type: "foot" };

export interface Row extends ListRow {
  item: Item;
  depth: number;
  part: Part;
}

interface Layout {
  rewrites: number;
  depth: number;
  head?: Row;
  foot?: Row;
  body?: Row[];
  stream?: BlockStream;
  /** The body with its reference-style links, which waits until the text has stopped growing. */
  linked?: Row[];
  /** The rows from before a rewrite, whose measured heights their successors start from. */
  before?: Row[];
}

const layouts = new WeakMap<Item, Layout>();

function layoutOf(item: Item, depth: number): Layout {
  const old = layouts.get(item);
  if (old?.rewrites === item.rewrites && old.depth === depth) return old;
  const layout = { rewrites: item.rewrites, depth, head: old?.head, before: old?.body };
  layouts.set(item, layout);
  return layout;
}

function estimate(part: Part): number {
  if (part.type === "content") return 160;
  if (part.type !== "block") return 26;
  const { text } = part.block;
  let lines = 0;
  for (let at = text.indexOf("\n"); at >= 0; at = text.indexOf("\n", at + 1)) lines++;
  return LINE_PX * Math.max(1, lines, text.length / 60);
}

function makeRow(item: Item, depth: number, name: string | number, part: Part, old?: Row): Row {
  return { key: `${item.entry.id}/${name}`, item, depth, part, height: old?.height ?? estimate(part) };
}

function toolParts({ command, title, content, input, output }: ToolEntry): Part[] {
  const parts = content.flatMap((piece): Part[] => {
    if (piece.type !== "text") return [{ type: "content", content: piece }];
    const siblings = withReferences(splitBlocks(piece.text));
    const blocks = siblings.map((block): Part => ({ type: "block", block, siblings }));
    return piece.clipped ? [...blocks, { type: "content", content: piece }] : blocks;
  });
  if (command && (!title.includes(command) || command.length > 40)) parts.unshift({ type: "command", text: command });
  if (input) parts.push({ type: "raw", label: "Input", text: input });
  if (output) parts.push({ type: "raw", label: "Output", text: output });
  return parts;
}

function bodyOf(item: Item, depth: number, live: boolean): Row[] {
  const layout = layoutOf(item, depth);
  const { entry } = item;
  if (entry.type === "tool") {
    return (layout.body ??= toolParts(entry).map((part, at) => makeRow(item, depth, at, part, layout.before?.[at])));
  }
  if (!("text" in entry)) return [];
  const isNew = !layout.stream;
  const stream = (layout.stream ??= new BlockStream(entry.type === "user" ? "plain" : "markdown"));
  const { blocks: siblings } = stream;
  const body = (layout.body ??= []);
  if (isNew || item.appended) {
    for (let at = stream.append(isNew ? entry.text : item.appended); at < siblings.length; at++) {
      const part: Part = { type: "block", block: siblings[at]!, siblings };
      body[at] = makeRow(item, depth, at, part, body[at] ?? layout.before?.[at]);
    }
    [body.length, item.appended, layout.linked] = [siblings.length, "", undefined];
  }
  return live ? body : (layout.linked ??= linked(body, siblings));
}

function linked(body: Row[], siblings: readonly Block[]): Row[] {
  return withReferences(siblings).map((block, at) =>
    block === siblings[at] ? body[at]! : { ...body[at]!, part: { type: "block", block, siblings } },
  );
}

function headOf(item: Item, depth: number, open: boolean, live: boolean): Row {
  const layout = layoutOf(item, depth);
  const { head } = layout;
  const part = head?.part;
  const same = part?.type === "head" && part.entry === item.entry && part.open === open && part.live === live;
  if (head && same && head.depth === depth) return head;
  return (layout.head = makeRow(item, depth, "head", { type: "head", entry: item.entry, open, live }, head));
}

/** Diffs, commands and failures are worth their room. Reads, searches and raw input are not. */
function opensByItself(entry: Entry): boolean {
  if (entry.type !== "tool") return entry.type !== "thought" && entry.type !== "compaction";
  let chars = 0;
  for (const piece of entry.content) {
    if (piece.type !== "text") return true;
    chars += piece.text.length;
  }
  return chars > 0 && chars <= SHORT_OUTPUT_CHARS && (entry.status === "failed" || entry.kind === "execute");
}

/** Shown only in a card that the reader opened. */
function isDetail(part: Part, entry: Entry): boolean {
  return part.type === "raw" || (part.type === "command" && entry.type === "tool" && entry.title.includes(part.text));
}

interface Folding {
  /** What the reader chose, where they did. */
  isOpen: (id: string) => boolean | undefined;
  inTurn: boolean;
  /** The tool calls that a request is showing, which need not show twice. */
  asked?: readonly string[];
}

function nest(items: readonly Item[]): Map<string | undefined, Item[]> {
  const children = new Map<string | undefined, Item[]>([[undefined, []]]);
  for (const item of items) {
    // Only a subagent that came earlier counts as a parent, which rules out cycles.
    (children.get(item.entry.parent) ?? children.get(undefined)!).push(item);
    if (item.entry.type === "subagent") children.set(item.entry.id, []);
  }
  return children;
}

export function layOut(items: readonly Item[], { isOpen, inTurn, asked }: Folding): Row[] {
  const children = nest(items);
  const rows: Row[] = [];

  function add(item: Item, depth: number, next: Item | undefined): boolean {
    const { entry } = item;
    const chosen = isOpen(entry.id);
    const open = chosen ?? (opensByItself(entry) && !(entry.type === "tool" && asked?.includes(entry.toolCallId)));
    const headless = entry.type === "agent" || entry.type === "user";
    const live = inTurn && !next;
    if (!headless) rows.push(headOf(item, depth, open, live));
    if (open) for (const row of bodyOf(item, depth, live)) if (chosen || !isDetail(row.part, entry)) rows.push(row);
    const endsTurn = entry.type === "agent" && !depth && (next ? next.entry.type === "user" : !inTurn);
    if (endsTurn || (entry.type === "user" && (entry.attachments.length || !entry.text))) {
      rows.push(
        (layoutOf(item, depth).foot ??= makeRow(item, depth, "foot", { type: endsTurn ? "foot" : "attachments" })),
      );
    }
    return open;
  }

  function addAll(siblings: Item[], depth: number): void {
    for (const [index, item] of siblings.entries()) {
      try {
        const open = add(item, Math.min(depth, MAX_DEPTH), siblings[index + 1]);
        const nested = children.get(item.entry.id);
        if (nested && open) addAll(nested, depth + 1);
      } catch (error) {
        // Its head, drawn inside a boundary, stands for a malformed entry.
        console.error(error);
        if (rows.at(-1)?.item !== item) rows.push(headOf(item, depth, false, false));
      }
    }
  }

  addAll(children.get(undefined)!, 0);
  return rows;
}
