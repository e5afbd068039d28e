// A view gets a bounded copy of each tool call. The host keeps the whole, and opens it in an editor on request.
import type { Diff, Entry, ToolContent, ToolEntry } from "./entries.js";

const MAX_TEXT_CHARS = 50_000;
const MAX_RAW_CHARS = 5000;
const MAX_CONTENT_ITEMS = 200;
const WHOLE_DIFF_CHARS = 4000;
const CONTEXT_LINES = 3;

export function forView(entry: Entry): Entry {
  return entry.type === "tool" ? toolForView(entry) : entry;
}

export function toolForView(tool: ToolEntry): ToolEntry {
  const content = tool.content.slice(0, MAX_CONTENT_ITEMS).map(contentForView);
  const more = tool.content.length - content.length;
  if (more) content.push({ type: "text", text: `${more} more items`, clipped: true });
  return { ...tool, content, input: clipRaw(tool.input), output: clipRaw(tool.output) };
}

function clipRaw(text: string | undefined): string | undefined {
  return text !== undefined && text.length > MAX_RAW_CHARS ? `${text.slice(0, MAX_RAW_CHARS)}\n…` : text;
}

function contentForView(content: ToolContent): ToolContent {
  if (content.type === "diff") return diffForView(content);
  if (content.type !== "text" || content.text.length <= MAX_TEXT_CHARS) return content;
  return { type: "text", text: content.text.slice(0, MAX_TEXT_CHARS), clipped: true };
}

function diffForView(diff: Diff): Diff {
  const trimmed =
    diff.oldText && diff.oldText.length > WHOLE_DIFF_CHARS ? aroundChange(diff.oldText, diff.newText) : diff;
  const { oldText, newText } = trimmed;
  const clipped = Math.max(oldText?.length ?? 0, newText.length) > MAX_TEXT_CHARS || undefined;
  return { ...diff, oldText: oldText?.slice(0, MAX_TEXT_CHARS), newText: newText.slice(0, MAX_TEXT_CHARS), clipped };
}

/** Drops the lines that both texts start and end with, but for some context. */
function aroundChange(oldText: string, newText: string): { oldText: string; newText: string } {
  const [before, after] = [oldText.split("\n"), newText.split("\n")];
  const shorter = Math.min(before.length, after.length);
  let head = 0;
  let tail = 0;
  while (head < shorter && before[head] === after[head]) head++;
  while (head + tail < shorter && before.at(-1 - tail) === after.at(-1 - tail)) tail++;
  const middle = (lines: string[]): string =>
    lines.slice(Math.max(0, head - CONTEXT_LINES), lines.length - tail + CONTEXT_LINES).join("\n");
  return { oldText: middle(before), newText: middle(after) };
}
