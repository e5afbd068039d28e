import { structuredPatch } from "diff";
import type { Diff } from "../../../src/thread/entries.js";

const MAX_LINES = 120;
const MAX_LINE_CHARS = 1000;
/** Bounds the time of a comparison. Past it, the old text shows as removed and the new as added. */
const MAX_EDITS = 600;

interface DiffLine {
  type: "added" | "removed" | "same" | "gap";
  text: string;
}

interface DiffSummary {
  lines: DiffLine[];
  /** Unset where they would be a guess. */
  counts?: { added: number; removed: number };
  /** `lines` leaves some of the change out. */
  partial: boolean;
}

const TYPES: Record<string, DiffLine["type"]> = { "+": "added", "-": "removed", " ": "same", "@": "gap" };
const summaries = new WeakMap<Diff, DiffSummary>();

const linesOf = (text: string): string[] => (text ? text.replace(/\r?\n$/, "").split(/\r?\n/) : []);
/** A fragment often lacks its last line ending, which is no change worth showing. */
const normal = (lines: string[]): string => lines.map((line) => `${line}\n`).join("");

function compare({ oldText = "", newText, clipped }: Diff): DiffSummary {
  const [before, after] = [linesOf(oldText), linesOf(newText)];
  const oneSided = !before.length || !after.length;
  const patch = oneSided
    ? undefined
    : structuredPatch("", "", normal(before), normal(after), "", "", { context: 2, maxEditLength: MAX_EDITS });
  const marked = patch
    ? patch.hunks.flatMap(({ lines }, index) => (index ? ["@", ...lines] : lines))
    : [...before.map((line) => `-${line}`), ...after.map((line) => `+${line}`)];
  const count = (sign: string): number => marked.filter((line) => line[0] === sign).length;
  const shown = marked.slice(0, MAX_LINES);
  return {
    lines: shown.map((line) => ({ type: TYPES[line[0]!]!, text: line.slice(1, MAX_LINE_CHARS + 1) })),
    counts: !clipped && (patch || oneSided) ? { added: count("+"), removed: count("-") } : undefined,
    partial: !!clipped || marked.length > MAX_LINES || shown.some((line) => line.length > MAX_LINE_CHARS + 1),
  };
}

export function summarize(diff: Diff): DiffSummary {
  if (!summaries.has(diff)) summaries.set(diff, compare(diff));
  return summaries.get(diff)!;
}
