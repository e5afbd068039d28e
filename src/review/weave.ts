// Every line that a file has held since an agent first touched it, in order, each with the history of its presence.
// The user's lines have no steps, so no decision can reach them.
import { baselineOf, currentOf, decide, isPending, withStep, type Decision, type History } from "./history.js";
import { diffLines, fromLines, toLines, withoutEnding } from "./lines.js";

export interface Line extends History<boolean> {
  /** Unique within its weave. */
  id: number;
  text: string;
  /** The user deleted or brought back an agent's line. Reverting that, as Ctrl+Z or `git stash pop` does, lifts it. */
  forced?: boolean;
  /** The user's line inside a hunk. */
  typed?: true;
}

export type Weave = readonly Line[];

/** The turn in which the agent made a change, or `outside` for the user, other chats and other programs. */
export type Author = number | "outside";

export interface Hunk {
  /** Its lines in the current text are `[start, end)`, from 0. */
  start: number;
  end: number;
  /** Where it starts in the baseline. */
  baselineStart: number;
  /** The numbers of the lines that the agent added. The user's lines among them are left out. */
  added: number[];
  removed: string[];
  typedIn: boolean;
  ids: number[];
}

const NO_STEPS: Line["steps"] = [];
const isPresent = (line: Line): boolean => line.forced ?? currentOf(line);
const inBaseline = (line: Line): boolean => line.forced ?? baselineOf(line);
const differs = (line: Line): boolean => isPresent(line) !== inBaseline(line);
const inHunk = (line: Line | undefined): boolean => !!line && (!!line.typed || differs(line));
const textsOf = (lines: Weave): string[] => lines.map((line) => line.text);

export const weaveOf = (text: string): Weave =>
  toLines(text).map((line, id) => ({ id, text: line, initial: true, steps: NO_STEPS }));
export const currentText = (weave: Weave): string => fromLines(textsOf(weave.filter(isPresent)));
export const baselineText = (weave: Weave): string => fromLines(textsOf(weave.filter(inBaseline)));

function setPresence(line: Line, present: boolean, author: Author): Line | undefined {
  if (isPresent(line) === present) return line;
  if (author !== "outside") {
    const history = line.forced === undefined ? line : { initial: line.forced, steps: NO_STEPS };
    return { id: line.id, text: line.text, ...withStep(history, present, author) };
  }
  if (line.steps.length === 0 && !present) return undefined;
  return { ...line, forced: present === currentOf(line) ? undefined : present };
}

/** The weave whose current text is `text`. */
export function recordText(weave: Weave, text: string, author: Author): Weave {
  if (text === currentText(weave)) return weave;
  // A diff may align a full revert differently than the changes that it reverts.
  if (text === baselineText(weave)) return weave.flatMap((line) => setPresence(line, inBaseline(line), author) ?? []);

  const positions = weave.flatMap((line, at) => (isPresent(line) ? at : []));
  const before = positions.map((at) => weave[at]!.text);
  const after = toLines(text);
  // The last line's ending is borrowed, and no reason to call it changed.
  const last = before.at(-1);
  if (last && withoutEnding(last) === withoutEnding(after.at(-1)!)) after[after.length - 1] = last;
  // A save evens out mixed line endings, which must not make the agent's lines the user's.
  const key = author === "outside" ? withoutEnding : (line: string): string => line;

  let nextId = weave.reduce((max, line) => Math.max(max, line.id), 0) + 1;
  const create = (line: string): Line =>
    author === "outside"
      ? { id: nextId++, text: line, initial: true, steps: NO_STEPS }
      : { id: nextId++, text: line, initial: false, steps: [{ value: true, turn: author }] };

  const parts: Weave[] = [];
  let [at, next] = [0, 0];
  const copyUpTo = (end: number): void => {
    const retext = (line: Line): Line => (after[next++] === line.text ? line : { ...line, text: after[next - 1]! });
    parts.push(weave.slice(at, end).map((line) => (isPresent(line) ? retext(line) : line)));
  };
  for (const edit of diffLines(before.map(key), after.map(key))) {
    // The gap between two unchanged lines, with the absent lines that it holds.
    const start = (positions[edit.oldStart - 1] ?? -1) + 1;
    const end = positions[edit.oldEnd] ?? weave.length;
    copyUpTo(start);
    const gap = weave.slice(start, end);
    const [above, below] = [inHunk(weave[start - 1]), inHunk(weave[end])];
    const typed =
      author === "outside" && ((above && below) || gap.some((line) => isPresent(line) && inHunk(line)) || undefined);
    const emptied = gap.flatMap((line) => setPresence(line, false, author) ?? []);
    const make = (line: string): Line => (typed ? { ...create(line), typed } : create(line));
    const goesFirst = author === "outside" && edit.oldStart === edit.oldEnd && below && !above;
    parts.push(fill(emptied, after.slice(edit.newStart, edit.newEnd), author, make, goesFirst));
    [at, next] = [end, edit.newEnd];
  }
  copyUpTo(weave.length);
  return parts.flat();
}

/** Puts `texts` among absent lines, bringing back those that match. */
function fill(absent: Weave, texts: string[], author: Author, make: (text: string) => Line, goesFirst: boolean): Weave {
  const parts: Weave[] = [];
  let at = 0;
  const revive = (end: number): void =>
    void parts.push(absent.slice(at, end).flatMap((line) => setPresence(line, true, author) ?? []));
  for (const edit of diffLines(textsOf(absent), texts)) {
    revive(edit.oldStart);
    const [old, added] = [absent.slice(edit.oldStart, edit.oldEnd), texts.slice(edit.newStart, edit.newEnd).map(make)];
    parts.push(...(goesFirst ? [added, old] : [old, added]));
    at = edit.oldEnd;
  }
  revive(absent.length);
  return parts.flat();
}

/** The runs of lines that differ from the baseline. */
export function hunksOf(weave: Weave): Hunk[] {
  const hunks: Hunk[] = [];
  let open: Hunk | undefined;
  let [number, baselineStart] = [0, 0];
  for (const line of weave) {
    const [present, original] = [isPresent(line), inBaseline(line)];
    if (present && original && !line.typed) open = undefined;
    else {
      if (!open) {
        open = { start: number, end: number, baselineStart, added: [], removed: [], typedIn: false, ids: [] };
        hunks.push(open);
      }
      open.ids.push(line.id);
      if (present) open.end = number + 1;
      if (present && original) open.typedIn = true;
      else if (present) open.added.push(number);
      else if (original) open.removed.push(line.text);
    }
    if (present) number++;
    if (original) baselineStart++;
  }
  return hunks.filter((hunk) => hunk.added.length + hunk.removed.length > 0);
}

/** Applies a decision to the lines with these ids, or to all. */
export function decideLines(weave: Weave, decision: Decision, ids?: ReadonlySet<number>): Weave {
  let changed = false;
  const decided: Line[] = [];
  for (const line of weave) {
    let result = line;
    if (!ids || ids.has(line.id)) {
      if (line.steps.length > 0) result = decide(line, decision);
      else if (line.typed && decision.type === "keep") result = { ...line, typed: undefined };
    }
    changed ||= result !== line;
    if (result.steps.length > 0 || isPresent(result)) decided.push(result);
  }
  return changed ? decided : weave;
}

/** The turns whose changes still wait for the user. */
export function pendingTurns(weave: Weave): Set<number> {
  return new Set(weave.filter(differs).flatMap((line) => line.steps.filter(isPending).map((step) => step.turn)));
}
