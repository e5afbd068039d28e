// All that one chat's agent did to one path. Records never change in place.
import { sameContent, sameShape, type Content, type Shape } from "./content.js";
import { baselineOf, currentOf, decide, isPending, withStep, type Decision, type History } from "./history.js";
import {
  baselineText,
  currentText,
  decideLines,
  hunksOf,
  pendingTurns,
  recordText,
  weaveOf,
  type Author,
  type Hunk,
  type Weave,
} from "./weave.js";

export interface FileRecord {
  shapes: History<Shape>;
  weave: Weave;
  /** Changes that no tool call accounts for, with the time at which each was made. */
  doubts: readonly { turn: number; at?: number }[];
  /** The last turn in which the agent wrote over something that the user had just saved. */
  overwroteSaveIn?: number;
  /** The outermost folder that came or went along with the file. */
  newFolder?: string;
}

export interface Pending {
  baseline: Content;
  current: Content;
  hunks: Hunk[];
  added: number;
  removed: number;
  unknownOrigin: boolean;
  overwroteSave: boolean;
}

export const recordOf = ({ shape, text }: Content): FileRecord => ({
  shapes: { initial: shape, steps: [] },
  weave: weaveOf(text),
  doubts: [],
});

/** A file that the agent made stays, as text, for as long as it holds lines of the user's. */
function contentWith(record: FileRecord, shape: Shape, text: string): Content {
  if (shape.type === "text" || text === "") return { shape, text };
  const shapes = [record.shapes.initial, ...record.shapes.steps.map((step) => step.value)];
  return { shape: shapes.findLast((other) => other.type === "text") ?? { type: "text", mode: 0o644 }, text };
}

export const currentContent = (record: FileRecord): Content =>
  contentWith(record, currentOf(record.shapes), currentText(record.weave));

export function recordContent(record: FileRecord, content: Content, author: Author): FileRecord {
  const now = currentContent(record);
  if (sameContent(now, content)) return record;
  const { shape } = content;
  if (author !== "outside") {
    const shapes = sameShape(currentOf(record.shapes), shape) ? record.shapes : withStep(record.shapes, shape, author);
    return { ...record, shapes, weave: recordText(record.weave, content.text, author) };
  }
  // What has no lines cannot be shared: whoever changed it last has it.
  if (shape.type !== "text") return recordOf(content);
  const weave = recordText(record.weave, content.text, author);
  const staysText = currentOf(record.shapes).type === "text" && sameShape(now.shape, shape);
  return { ...record, weave, shapes: staysText ? record.shapes : { initial: shape, steps: [] } };
}

/** With `ids`, decides the hunks that hold any of these lines. A file's last hunk takes the rest of it along. */
export function decideRecord(record: FileRecord, decision: Decision, ids?: readonly number[]): FileRecord {
  if (ids) {
    const wanted = new Set(ids);
    const hunks = hunksOf(record.weave);
    const chosen = hunks.filter((hunk) => hunk.ids.some((id) => wanted.has(id)));
    if (chosen.length === 0) return record;
    const lines = new Set(chosen.flatMap((hunk) => hunk.ids));
    if (chosen.length < hunks.length) return { ...record, weave: decideLines(record.weave, decision, lines) };
  }
  const [shapes, weave] = [decide(record.shapes, decision), decideLines(record.weave, decision)];
  return shapes === record.shapes && weave === record.weave ? record : { ...record, shapes, weave };
}

export const hasHistory = ({ shapes, weave }: FileRecord): boolean =>
  shapes.steps.length > 0 || weave.some((line) => line.steps.length > 0);

const summaries = new WeakMap<FileRecord, Pending | undefined>();

/** What waits for the user, if anything. */
export function pendingOf(record: FileRecord): Pending | undefined {
  if (!summaries.has(record)) summaries.set(record, summarize(record));
  return summaries.get(record);
}

function summarize(record: FileRecord): Pending | undefined {
  const current = currentContent(record);
  const baseline = contentWith(record, baselineOf(record.shapes), baselineText(record.weave));
  if (sameContent(baseline, current)) return undefined;
  const hunks = hunksOf(record.weave);
  const turns = pendingTurns(record.weave);
  for (const step of record.shapes.steps) if (isPending(step)) turns.add(step.turn);
  const total = (count: (hunk: Hunk) => number): number => hunks.reduce((sum, hunk) => sum + count(hunk), 0);
  // The empty line that follows a final line break is not one that people count.
  const openEnd = ({ text }: Content): boolean => /[^\r\n]/.test(text.slice(-1));
  return {
    baseline,
    current,
    hunks,
    added: Math.max(0, total((hunk) => hunk.added.length) - Number(openEnd(baseline) && !openEnd(current))),
    removed: Math.max(0, total((hunk) => hunk.removed.length) - Number(openEnd(current) && !openEnd(baseline))),
    unknownOrigin: record.doubts.some((doubt) => turns.has(doubt.turn)),
    overwroteSave: turns.has(record.overwroteSaveIn ?? NaN),
  };
}
