// Looks at the disk for all the chats of a window, one task at a time, and gives each change exactly one author.
import { setTimeout as sleep } from "node:timers/promises";
import { pace } from "../system/pace.js";
import { isInside } from "../system/paths.js";
import type { Activity, Claim } from "./activity.js";
import { sameShape, type Version } from "./content.js";
import { Manifests } from "./interruption.js";
import { LIMITS, type Entry, type Reading, type Uncovered } from "./snapshot.js";
import type { Store } from "./store.js";
import { Throttled } from "./throttled.js";
import { SKIPPED, Tree, type Gap, type Sweep } from "./tree.js";

export interface Change {
  path: string;
  /** Undefined when the file is seen for the first time. */
  before: Version | Uncovered | undefined;
  after: Version | Uncovered;
  /** When `before` was last known to hold, and when the file changed. */
  since: number;
  at?: number;
  newFolder?: string;
}

/** A chat, as the monitor sees it. */
export interface Follower {
  readonly activity: Activity;
  /** Takes in the tool calls that were reported since it was last asked. */
  catchUp(): void;
  hasRecord(path: string): boolean;
  /** Whether its agent could be the one who changed this path. */
  reaches(path: string): boolean;
  /** With a claim, the change is its agent's. */
  observe(change: Change, by: Claim | "user" | "other"): void;
  sweepSoon(): void;
}

/** The editor's side of the files. */
export interface EditorFiles {
  isDirty(path: string): boolean;
  /** Whether the user has lately typed the very text that these bytes hold. */
  wasTyped(path: string, read: () => Buffer): Promise<boolean>;
  /** Saves what it can of these, unformatted. */
  save(paths: string[]): Promise<void>;
  /** The disk has changed, perhaps under unsaved text. It is `ours` if an agent or an undo did it. */
  diskChanged(path: string, read: () => Buffer, ours: boolean): Promise<void>;
  /** Works a change of ours into the unsaved text, if there is any. */
  merge(path: string): Promise<void>;
}

type Source = Follower | "user";

/** A save reaches the disk before the editor reports it, and some agents write before they report the call. */
const REPORT_DELAY_MS = 300;
const HINTS_DELAY_MS = 60_000;
const OWN_WRITE: Claim = { accounted: true, named: true, distance: 0 };

export class Monitor {
  readonly tree: Tree;
  readonly manifests: Manifests;
  readonly followers = new Set<Follower>();
  /** Files and folders that the user is creating, deleting or renaming in the editor. */
  readonly userPaths = new Set<{ path: string }>();
  /** Paths with a client write on its way, which does its own merging with unsaved text. */
  readonly writing = new Set<string>();
  private queue: Promise<unknown> = Promise.resolve();
  private readonly reported = new Map<string, { bytes: Promise<Uint8Array | undefined>; by: Source }[]>();
  private readonly touched = new Set<string>();
  private readonly looking = new Throttled(60, () => this.exclusive(() => this.lookAtTouched()).catch(() => {}));
  private readonly savingHints = new Throttled(HINTS_DELAY_MS, () => this.tree.renewHints());

  constructor(
    readonly store: Store,
    readonly editor: EditorFiles,
    limits = LIMITS,
  ) {
    this.tree = new Tree(store, limits);
    this.manifests = new Manifests(store, this.tree.snapshot);
  }

  /** Whatever reads the disk into the ledgers, or writes it from them, runs in here. */
  exclusive<Result>(task: () => Promise<Result>): Promise<Result> {
    const result = this.queue.then(task);
    this.queue = result.catch(() => {});
    return result;
  }

  /** Changes that nobody follows now are taken in by the snapshot before the next prompt. */
  follows(path: string): boolean {
    return [...this.followers].some((chat) => chat.hasRecord(path) || (chat.activity.isActive && chat.reaches(path)));
  }

  /** A hint that a path has changed. It only makes the review live: nothing depends on getting one. */
  touch(path: string): void {
    if (!this.follows(path)) return;
    if (this.tree.snapshot.entries.has(path)) {
      this.touched.add(path);
      this.looking.request();
    } else if (this.tree.covers(path)) {
      for (const chat of this.followers) if (chat.activity.isActive && chat.reaches(path)) chat.sweepSoon();
    }
  }

  /** Says what the editor saved, and for whom. It counts even if the disk is overwritten before anyone looks. */
  report(path: string, bytes: Promise<Uint8Array>, by: Source): void {
    this.reported.set(path, [...(this.reported.get(path) ?? []), { bytes: bytes.catch(() => undefined), by }]);
    this.touched.add(path);
    this.looking.request();
  }

  async sweep(roots: readonly string[], paths: Iterable<string>, options: Sweep): Promise<Gap[]> {
    const found = [];
    for (const root of roots) found.push(await this.tree.sweep(root, options));
    const suspects = found.flatMap((part) => part.suspects);
    const gaps = found.flatMap((part) => part.gaps);
    await this.look(new Set([...paths, ...this.reported.keys()]));
    const patience = { left: true };
    for (const [done, entry] of suspects.entries()) {
      await pace();
      options.progress?.(done);
      if (options.signal?.aborted) gaps.push({ path: entry.path, reason: SKIPPED });
      else await this.settle(entry, undefined, patience);
    }
    return gaps;
  }

  /** Brings the ledgers up to date on these paths. `by` names the author, where the caller knows it. */
  async look(paths: Iterable<string>, by?: Source): Promise<void> {
    const patience = { left: true };
    for (const path of paths) {
      await pace();
      const entry = this.tree.entryAt(path);
      if (entry) await this.settle(entry, by, patience);
      else this.reported.delete(path);
    }
  }

  dispose(): void {
    this.looking.dispose();
    this.savingHints.dispose();
    this.tree.checker.dispose();
  }

  private async lookAtTouched(): Promise<void> {
    const paths = [...this.touched];
    this.touched.clear();
    await this.look(paths);
  }

  private async settle(entry: Entry, by: Source | undefined, patience: { left: boolean }): Promise<void> {
    const { snapshot } = this.tree;
    const { path } = entry;
    for (let reports; (reports = this.reported.get(path));) {
      this.reported.delete(path);
      for (const report of reports) {
        const bytes = await report.bytes;
        const reading = bytes && snapshot.assume(entry, bytes);
        if (reading) this.commit(reading, report.by);
      }
    }
    let reading = snapshot.read(entry);
    if (!reading) return;
    if (!isNews(reading)) return snapshot.accept(reading);
    if (entry.state && !by && this.follows(path)) {
      const dirty = this.editor.isDirty(path);
      if (dirty || (patience.left && this.isDisputed(path, reading.at))) {
        patience.left = false;
        await sleep(REPORT_DELAY_MS);
      }
      // The editor empties a file before it writes it.
      if (dirty && reading.stamp.size === 0) reading = snapshot.read(entry) ?? reading;
      const found = reading.state;
      const saved = found.type === "file" && (await this.editor.wasTyped(path, () => this.store.get(found.hash)));
      if (this.reported.has(path)) return this.settle(entry, undefined, patience);
      if (saved) return void this.commit(reading, "user");
    }
    const ours = this.commit(reading, by);
    const { state } = reading;
    if (state.type === "file") await this.editor.diskChanged(path, () => this.store.get(state.hash), ours);
    if (!this.writing.has(path)) await this.editor.merge(path);
  }

  /** Returns whether the change has a known author. */
  private commit(reading: Reading, by: Source | undefined): boolean {
    const { entry, state: after, at } = reading;
    const { path, state: before, seenAt: since, newFolder } = entry;
    const change: Change = { path, before, after, since, at, newFolder };
    const changed = isNews(reading);
    this.tree.snapshot.accept(reading);
    if (!changed) return false;
    this.savingHints.request();
    if ([...this.userPaths].some((held) => isInside(held.path, path))) by ??= "user";
    const best = by ? { chat: by, claim: OWN_WRITE } : this.claims(path, at)[0];
    for (const chat of this.followers) {
      chat.observe(change, chat === best?.chat ? best.claim : by === "user" ? "user" : "other");
    }
    return !!best;
  }

  private claims(path: string, at: number | undefined): { chat: Follower; claim: Claim }[] {
    for (const chat of this.followers) chat.catchUp();
    return [...this.followers]
      .filter((chat) => chat.activity.isActive && chat.reaches(path))
      .map((chat) => ({ chat, claim: chat.activity.claim(path, at) }))
      .sort((a, b) => a.claim.distance - b.claim.distance || b.chat.activity.startedAt - a.chat.activity.startedAt);
  }

  private isDisputed(path: string, at: number | undefined): boolean {
    const [best, rival] = this.claims(path, at);
    return !!rival && best!.claim.distance > 0;
  }
}

function isNews({ entry, state, at }: Reading): boolean {
  const known = entry.state;
  if (known?.type !== state.type) return true;
  // Without a copy, only the date tells.
  return known.type === "uncovered" || state.type === "uncovered" ? entry.at !== at : !sameShape(known, state);
}
