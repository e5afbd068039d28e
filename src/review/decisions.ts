// Keep, undo, rewind and redo, carried out on a chat's records and on the disk.
import { reasonOf } from "../system/errors.js";
import { pace } from "../system/pace.js";
import { sameContent } from "./content.js";
import { currentContent, decideRecord, pendingOf, type FileRecord } from "./file-record.js";
import type { Decision } from "./history.js";
import { restore } from "./restore.js";
import type { Review } from "./review.js";

/** A file, or with `ids` the hunks of it that hold these lines. */
export interface Target {
  path: string;
  ids?: readonly number[];
}

/** What taking back a target would do. */
export interface Effect extends Target {
  action: "restore" | "remove" | "recreate";
  unknownOrigin: boolean;
  typedIn: boolean;
}

/** A file that was left as it is, and why. */
export interface Failure {
  path: string;
  reason: string;
}

/** Everything pending, or with a turn, everything since that turn began. */
export interface Scope {
  turn?: number;
  targets?: Target[];
}

const allOf = (review: Review): Target[] => [...review.ledger.records.keys()].map((path) => ({ path }));
const takeBack = (id: number, turn: number | undefined): Decision =>
  turn === undefined ? { type: "undo", id } : { type: "rewind", id, turn };

export function keep(review: Review, targets: Target[]): Promise<void> {
  return review.run(async () => {
    for (const { path, ids } of targets) {
      await pace();
      const record = review.ledger.records.get(path);
      if (record) review.ledger.set(path, decideRecord(record, { type: "keep" }, ids));
    }
  });
}

/** Saves the files' unsaved text, so that the preview knows what the user typed. */
export async function preview(review: Review, { turn, targets }: Scope): Promise<Effect[]> {
  const effects: Effect[] = [];
  await review.run(async () => {
    if (!targets && review.activity.isActive) await review.sweep(false);
    const decision = takeBack(Infinity, turn);
    for (const target of await refresh(review, targets ?? allOf(review), decision)) {
      await pace();
      const record = review.ledger.records.get(target.path);
      if (!record) continue;
      const [before, after] = [currentContent(record), currentContent(decideRecord(record, decision, target.ids))];
      if (sameContent(before, after)) continue;
      const { hunks = [], unknownOrigin = false } = pendingOf(record) ?? {};
      const ids = target.ids && new Set(target.ids);
      effects.push({
        ...target,
        action: after.shape.type === "absent" ? "remove" : before.shape.type === "absent" ? "recreate" : "restore",
        unknownOrigin: turn === undefined ? unknownOrigin : record.doubts.some((doubt) => doubt.turn >= turn),
        typedIn: hunks.some((hunk) => hunk.typedIn && (!ids || hunk.ids.some((id) => ids.has(id)))),
      });
    }
  });
  return effects;
}

/** `describe` words the note for the agent, given the paths that were changed. */
export async function undo(
  review: Review,
  { turn, targets }: Scope,
  label: string,
  describe: (paths: string[]) => string,
): Promise<Failure[]> {
  const failures: Failure[] = [];
  await review.run(async () => {
    const { book } = review.ledger;
    const id = ++book.undoCount;
    const paths = await carryOut(review, targets ?? allOf(review), takeBack(id, turn), failures);
    if (paths.length === 0) return;
    book.undos.push({ id, label, turn: book.turn, paths });
    book.news.push({ undoId: id, text: describe(paths) });
  });
  return failures;
}

export async function redo(review: Review, describe: (paths: string[]) => string): Promise<Failure[]> {
  const failures: Failure[] = [];
  await review.run(async () => {
    const { book } = review.ledger;
    const last = book.undos.at(-1);
    if (!last) return;
    const targets = last.paths.map((path) => ({ path }));
    const paths = await carryOut(review, targets, { type: "redo", id: last.id }, failures);
    if (failures.length > 0) last.paths = failures.map(({ path }) => path);
    else book.undos.pop();
    const untold = book.news.findIndex(({ undoId }) => undoId === last.id);
    if (untold >= 0 && failures.length === 0) book.news.splice(untold, 1);
    else if (paths.length > 0) book.news.push({ undoId: 0, text: describe(paths) });
  });
  return failures;
}

/** Leaves the targets that the decision concerns, with their unsaved text saved and their records up to date. */
async function refresh(review: Review, targets: Target[], decision: Decision): Promise<Target[]> {
  const { monitor, ledger } = review;
  const concerned: Target[] = [];
  for (const target of targets) {
    await pace();
    const record = ledger.records.get(target.path);
    if (record && decideRecord(record, decision, target.ids) !== record) concerned.push(target);
  }
  const paths = concerned.map(({ path }) => path);
  monitor.tree.snapshot.renewAllowance();
  await monitor.look(paths);
  const dirty = paths.filter((path) => monitor.editor.isDirty(path));
  await monitor.editor.save(dirty);
  await monitor.look(dirty, "user");
  return concerned;
}

async function carryOut(review: Review, targets: Target[], decision: Decision, failures: Failure[]): Promise<string[]> {
  const { ledger, monitor } = review;
  const [removals, others]: [Target[], Target[]] = [[], []];
  for (const target of await refresh(review, targets, decision)) {
    await pace();
    const record = ledger.records.get(target.path);
    const removes = record && currentContent(decideRecord(record, decision, target.ids)).shape.type === "absent";
    (removes ? removals : others).push(target);
  }
  const done: string[] = [];
  // Removals go first: a file may need the place of a folder, or of its own name in another letter case.
  for (const { path, ids } of [...removals, ...others]) {
    await monitor.look([path]);
    const record = ledger.records.get(path);
    const next = record && decideRecord(record, decision, ids);
    if (!record || !next || next === record) continue;
    try {
      await write(review, path, record, next);
      ledger.set(path, next);
      done.push(path);
      await monitor.look([path], "user");
    } catch (error) {
      failures.push({ path, reason: reasonOf(error) });
    }
  }
  return done;
}

async function write(review: Review, path: string, record: FileRecord, next: FileRecord): Promise<void> {
  const [from, to] = [currentContent(record), currentContent(next)];
  if (sameContent(from, to)) return;
  const { tree } = review.monitor;
  const entry = tree.entryAt(path)!;
  const state = tree.snapshot.read(entry)?.state ?? entry.state!;
  if (state.type === "uncovered") throw new Error(`there is no copy of what it holds now: ${state.reason}`);
  if (!review.recorder.agrees(record, state)) throw new Error("it is still being changed");
  await restore(review.monitor.store, path, [from, to], record.newFolder);
}
