// What lets a turn that was killed be reviewed to its end: the last state of the files that the ledger had stored.
import path from "node:path";
import { isInside, missingFolder, statOf } from "../system/paths.js";
import { CLOCK_TICK_MS } from "./activity.js";
import { ABSENT, sameShape, type Version } from "./content.js";
import type { Change } from "./monitor.js";
import type { Entry, Snapshot } from "./snapshot.js";
import type { Store } from "./store.js";

type States = [path: string, state: Entry["state"] | null][];

/** A snapshot as one stored list and what has changed since, so that storing it costs little at each prompt. */
export interface Manifest {
  base: string;
  changes: States;
}

export interface OpenTurn extends Manifest {
  /** Folders in which a file that the manifest lacks may be old. */
  uncovered: string[];
  startedAt: number;
  aliveAt: number;
}

export const HEARTBEAT_MS = 5000;
/** What changed later than this after the last sign of life is the user's. */
const AFTERMATH_MS = 30_000;
const MAX_CHANGES = 2000;
/** Pruning spares a copy that nothing lists for a day. */
const MAX_BASE_AGE_MS = 12 * 3_600_000;

const statesOf = (entries: Iterable<Entry>): States => Array.from(entries, (entry) => [entry.path, entry.state]);

export class Manifests {
  private base = { hash: "", at: 0 };

  constructor(
    private readonly store: Store,
    private readonly snapshot: Snapshot,
  ) {}

  current(): Manifest {
    const { entries, changed } = this.snapshot;
    if (changed.size > MAX_CHANGES || Date.now() - this.base.at > MAX_BASE_AGE_MS) {
      this.base = { hash: this.store.put(Buffer.from(JSON.stringify(statesOf(entries.values())))), at: Date.now() };
      changed.clear();
    }
    return { base: this.base.hash, changes: statesOf(changed) };
  }

  /** How the snapshot, which must be fresh, differs from an interrupted turn's, as far as that turn can be the cause. */
  *changesSince(turn: OpenTurn, roots: readonly string[]): Generator<Change & { before: Version; after: Version }> {
    const { entries } = this.snapshot;
    const known = new Map([...(JSON.parse(this.store.get(turn.base).toString()) as States), ...turn.changes]);
    for (const file of new Set([...known.keys(), ...entries.keys()])) {
      const entry = entries.get(file);
      const before = known.has(file) ? known.get(file) : ABSENT;
      const after = entry ? entry.state : statOf(file) ? undefined : ABSENT;
      if (!before || !after || before.type === "uncovered" || after.type === "uncovered") continue;
      if (sameShape(before, after) || !roots.some((root) => isInside(root, file))) continue;
      if (!known.has(file) && turn.uncovered.some((folder) => isInside(folder, file))) continue;
      // A deletion dates the folder that it happened in.
      const at = entry?.at ?? statOf(path.dirname(missingFolder(file) ?? file))?.ctimeMs ?? 0;
      const inTime = at > turn.startedAt - CLOCK_TICK_MS && at < turn.aliveAt + AFTERMATH_MS;
      if (inTime) yield { path: file, before, after, since: turn.startedAt, at };
    }
  }
}
