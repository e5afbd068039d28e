// Joins what the user and an agent each made of one text.
import { diffLines, endingOf, fromLines, toLines, usualEnding, withoutEnding, type Edit } from "./lines.js";

export interface Merged {
  /** Holds both sides of each conflict, between git's markers. */
  text: string;
  /** The line of `text`, from 1, at which each conflict starts. */
  conflicts: number[];
}

/** `text` with the line endings of `original`: an untouched line keeps its own, and a new one gets the usual one. */
export function withEndingsOf(original: string, text: string): string {
  const usual = usualEnding(original);
  if (!usual) return text;
  const before = toLines(original);
  const after = toLines(text).map(withoutEnding);
  const lines: string[][] = [];
  let at = 0;
  for (const edit of diffLines(before.map(withoutEnding), after)) {
    lines.push(before.slice(at, edit.oldStart));
    const endingAt = (i: number): string =>
      edit.oldStart + i < edit.oldEnd ? endingOf(before[edit.oldStart + i]!) : usual;
    lines.push(after.slice(edit.newStart, edit.newEnd).map((line, i) => line + endingAt(i)));
    at = edit.oldEnd;
  }
  return fromLines([...lines.flat(), ...before.slice(at)]);
}

/**
 * A three-way merge by lines, which ignores endings and gives the result those of `mine`. Changes to neighbouring
 * lines merge, and so do insertions at one place. Only different changes to the same line conflict.
 */
export function merge(base: string, mine: string, theirs: string): Merged {
  const bare = (text: string): string[] => toLines(text).map(withoutEnding);
  const [original, myLines, theirLines] = [bare(base), bare(mine), bare(theirs)];
  const side = (lines: string[]): (Edit & { lines: string[] })[] =>
    diffLines(original, lines).map((edit) => ({ ...edit, lines }));
  const edits = [...side(theirLines), ...side(myLines)].sort((a, b) => a.oldStart - b.oldStart || a.oldEnd - b.oldEnd);

  const result: string[] = [];
  const conflicts: number[] = [];
  const add = (lines: string[]): void => lines.forEach((line) => result.push(line));
  let at = 0;
  for (let next = 0; next < edits.length;) {
    const group = [edits[next++]!];
    const start = group[0]!.oldStart;
    let end = group[0]!.oldEnd;
    for (; next < edits.length && (edits[next]!.oldStart < end || edits[next]!.oldEnd === start); next++) {
      group.push(edits[next]!);
      end = Math.max(end, edits[next]!.oldEnd);
    }
    const version = (lines: string[]): string[] | undefined => {
      const own = group.filter((edit) => edit.lines === lines);
      const [first, last] = [own[0], own.at(-1)];
      return first && last && lines.slice(first.newStart - (first.oldStart - start), last.newEnd + (end - last.oldEnd));
    };
    const [my, their] = [version(myLines), version(theirLines)];
    add(original.slice(at, start));
    at = end;
    if (!my || !their || diffLines(my, their).length === 0) add(my ?? their ?? []);
    else if (start === end) add([...their, ...my]);
    else {
      conflicts.push(result.length + 1);
      add(["<<<<<<< Yours", ...my, "=======", ...their, ">>>>>>> Agent"]);
    }
  }
  add(original.slice(at));
  return { text: withEndingsOf(mine, result.join(usualEnding(theirs) ?? "\n")), conflicts };
}
