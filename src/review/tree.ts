// Walks the roots and finds the files that may have changed. It asks the disk itself, because a watcher may be late.
import fs from "node:fs";
import os from "node:os";
import path from "node:path";
import { removeIfAbandoned } from "../system/drafts.js";
import { reasonOf } from "../system/errors.js";
import type { IgnoreRules } from "../system/gitignore.js";
import { pace, sliceIsOver } from "../system/pace.js";
import { isInside, missingFolder, realPath, statOf } from "../system/paths.js";
import { ignores, isPrivate, rulesIn } from "./ignore-rules.js";
import { NO_STAMP, sameStamp, Snapshot, stampKey, stampOf, type Entry, type Limits, type Stamp } from "./snapshot.js";
import { MANY_FILES, StampChecker } from "./stamps.js";
import { hashOf, NewerFormatError, type Referrer, type Store } from "./store.js";

interface Folder {
  path: string;
  stamp: Stamp;
  /** When its list of names last held. Without one, a name that turns up in it may always have been there. */
  listedAt?: number;
  /** For a folder that has just appeared: a time at which it did not exist. */
  absentAt?: number;
  /** The outermost folder that appeared along with it. */
  newFolder?: string;
  files: Entry[];
  folders: Folder[];
  hasRules: boolean;
  rules?: IgnoreRules;
  verdict?: { by: IgnoreRules | undefined; ignored: boolean };
}

/** Something that is not covered. */
export interface Gap {
  path: string;
  reason: string;
  isFolder?: boolean;
  changed?: boolean;
}

export interface Sweep {
  /** Whether to take in folders that have no snapshot yet. That is right only while the agent is at rest. */
  extend: boolean;
  signal?: AbortSignal;
  progress?: (files: number) => void;
}

interface Found {
  suspects: Entry[];
  gaps: Gap[];
}

interface Hints extends Referrer {
  stamps: string[];
}

export const IGNORED = "ignored folder";
export const SKIPPED = "the snapshot was skipped";

const hintsName = (root: string): string => `roots/${hashOf(root)}.json`;

export class Tree {
  readonly snapshot: Snapshot;
  readonly checker = new StampChecker();
  private readonly folders = new Map<string, Folder>();
  /** Roots whose hints are on disk, which is what keeps their copies from being pruned. */
  private readonly saved = new Set<string>();
  private readonly home = realPath(os.homedir());

  constructor(
    private readonly store: Store,
    private readonly limits: Limits,
  ) {
    this.snapshot = new Snapshot(store, limits, (file) => ignores(this.nearest(file)?.rules, file, "file"));
  }

  /** Whether a new file at this path would be noticed. */
  covers(file: string): boolean {
    return this.nearest(file)?.listedAt !== undefined;
  }

  /** Starts to follow a single path, wherever it is. Undefined for what is never touched. */
  entryAt(file: string): Entry | undefined {
    const known = this.snapshot.entries.get(file);
    if (known?.listed || file.split(path.sep).some(isPrivate) || isInside(this.store.folder, file)) return known;
    const folder = this.nearest(file);
    if (folder?.listedAt !== undefined) {
      const [first, ...below] = path.relative(folder.path, file).split(path.sep);
      const newFolder = folder.newFolder ?? (below.length > 0 ? path.join(folder.path, first!) : undefined);
      return this.unlistedEntry(file, folder.listedAt, newFolder);
    }
    if (known) return known;
    return this.snapshot.add(file, undefined, missingFolder(file));
  }

  /** Copies the files that it sees for the first time, and returns the known ones whose stamps have changed. */
  async sweep(root: string, { extend, signal, progress }: Sweep): Promise<Found> {
    const found: Found = { suspects: [], gaps: [] };
    if (isInside(root, this.home) || path.dirname(root) === root) {
      const reason = "too wide to copy, so only files that the agent names before it edits them are covered";
      return { suspects: [], gaps: [{ path: root, reason, isFolder: true }] };
    }
    if (extend) this.loadHints(root);
    const now = Date.now();
    const top = this.folders.get(root) ?? this.addFolder(root);
    const queue: [Folder, IgnoreRules | undefined][] = [[top, undefined]];
    const known: Entry[] = [];
    let count = 0;
    const pause = (): Promise<void> => pace().then(() => progress?.(count));
    for (const [folder, outer] of queue) {
      if (sliceIsOver()) await pause();
      const gap = signal?.aborted
        ? { reason: SKIPPED }
        : this.enter(folder, outer, { extend, isRoot: folder === top, room: this.limits.files - count }, found);
      if (gap) {
        found.gaps.push({ path: folder.path, isFolder: true, ...gap });
        continue;
      }
      count += folder.files.length + 1;
      for (const child of folder.folders) queue.push([child, folder.rules]);
      for (const entry of folder.files) {
        if (!entry.state && sliceIsOver()) await pause();
        if (entry.state) known.push(entry);
        else if (extend && !signal?.aborted) this.snapshot.accept(this.snapshot.read(entry)!);
        else found.gaps.push({ path: entry.path, reason: SKIPPED });
        if (entry.state?.type === "uncovered") found.gaps.push({ path: entry.path, reason: entry.state.reason });
      }
    }
    if (count > MANY_FILES) this.checker.start();
    const suspects =
      known.length > MANY_FILES
        ? await this.checker.suspectsAmong(known, now)
        : known.filter((entry) => isSuspect(entry, now));
    found.suspects = found.suspects.concat(suspects);
    if (extend && !signal?.aborted) this.snapshot.hints.clear();
    if (extend && !this.saved.has(root)) this.saveHints(root);
    return found;
  }

  renewHints(): void {
    for (const root of this.saved) {
      // Hints that are gone must stay so, or the next sweep would not know that the copies went with them.
      if (this.store.list("roots").includes(path.basename(hintsName(root)))) this.saveHints(root);
    }
  }

  private saveHints(root: string): void {
    const hints: Hints = { stamps: [], hashes: [] };
    for (const entry of this.snapshot.entries.values()) {
      if (entry.state?.type !== "file" || !isInside(root, entry.path)) continue;
      hints.stamps.push(stampKey(entry.path.slice(root.length), entry));
      hints.hashes.push(entry.state.hash);
    }
    try {
      this.store.read(hintsName(root));
    } catch (error) {
      if (error instanceof NewerFormatError) return;
    }
    try {
      this.store.write(hintsName(root), hints);
      this.saved.add(root);
    } catch {
      // Hints only save time. A full disk is reported for the copies themselves.
    }
  }

  private loadHints(root: string): void {
    try {
      const exists = this.store.touch(hintsName(root));
      if (this.saved.has(root) && !exists) {
        // The store was emptied or pruned under this window, so the copies are gone too.
        this.saved.delete(root);
        for (const entry of this.snapshot.entries.values()) Object.assign(entry, NO_STAMP);
      }
      if (this.folders.get(root)?.listedAt !== undefined) return;
      const { stamps = [], hashes = [] } = this.store.read<Hints>(hintsName(root)) ?? {};
      stamps.forEach((key, i) =>
        this.snapshot.hints.set(
          key.replace(path.sep, () => root + path.sep),
          hashes[i]!,
        ),
      );
    } catch {
      // Without hints every file is read.
    }
  }

  /** Brings a folder's lists up to date, or says why it is not covered. */
  private enter(
    folder: Folder,
    outer: IgnoreRules | undefined,
    { extend, isRoot, room }: { extend: boolean; isRoot: boolean; room: number },
    found: Found,
  ): Pick<Gap, "reason" | "changed"> | undefined {
    const now = Date.now();
    const { absentAt } = folder;
    try {
      const stats = statOf(folder.path);
      const unchanged = !!stats && sameStamp(folder.stamp, stats);
      const leaveOut = (reason: string): Pick<Gap, "reason" | "changed"> => {
        const changed =
          absentAt !== undefined || (folder.stamp !== NO_STAMP && folder.stamp.mtimeMs !== stats?.mtimeMs);
        for (const child of [...folder.files, ...folder.folders]) this.drop(child, []);
        const stamp = { ...NO_STAMP, mtimeMs: stats?.mtimeMs ?? NaN };
        Object.assign(folder, { stamp, files: [], folders: [], listedAt: undefined, absentAt: undefined });
        return { reason, changed };
      };
      if (!folder.verdict || folder.verdict.by !== outer) {
        folder.verdict = { by: outer, ignored: ignores(outer, folder.path, "folder") };
      }
      const listed = folder.listedAt !== undefined;
      // An agent that adds a folder to .gitignore does not thereby hide its changes in that turn.
      if (!isRoot && folder.verdict.ignored && (extend || !listed)) return leaveOut(IGNORED);
      if (!listed && !extend && absentAt === undefined) return leaveOut("not in the snapshot");
      if (!unchanged) {
        const names = stats?.isDirectory() ? fs.readdirSync(folder.path, { withFileTypes: true }) : [];
        if (!listed && names.length >= room) return leaveOut(`past the limit of ${this.limits.files} files`);
        this.relist(folder, names, found);
        folder.stamp = stats ? stampOf(stats) : NO_STAMP;
      }
      if (extend) folder.newFolder = undefined;
      folder.listedAt = now;
      folder.rules = folder.hasRules ? rulesIn(folder.path, outer, folder.rules) : outer;
      return undefined;
    } catch (error) {
      return { reason: reasonOf(error) };
    }
  }

  private relist(folder: Folder, names: fs.Dirent[], found: Found): void {
    const absentAt = folder.listedAt ?? folder.absentAt;
    const gone = new Set<Entry | Folder>([...folder.files, ...folder.folders]);
    Object.assign(folder, { files: [], folders: [], hasRules: false, absentAt: undefined });
    for (const name of names) {
      const file = path.join(folder.path, name.name);
      if (isPrivate(name.name) || file === this.store.folder) {
        if (!this.folders.has(file)) this.addFolder(file);
        removeIfAbandoned(file);
      } else if (name.isDirectory()) {
        const child = this.folders.get(file) ?? this.addFolder(file, absentAt, folder.newFolder ?? file);
        folder.folders.push(child);
        gone.delete(child);
      } else if (name.isFile() || name.isSymbolicLink()) {
        const entry = this.unlistedEntry(file, absentAt, folder.newFolder);
        entry.listed = true;
        folder.files.push(entry);
        folder.hasRules ||= name.name === ".gitignore" && name.isFile();
        gone.delete(entry);
      }
    }
    for (const item of gone) this.drop(item, found.suspects);
  }

  /** A name that its folder's list lacked at `absentAt` was free then. */
  private unlistedEntry(file: string, absentAt: number | undefined, newFolder: string | undefined): Entry {
    const entry = this.snapshot.entries.get(file) ?? this.snapshot.add(file, absentAt, newFolder);
    if (!entry.listed && entry.state?.type === "absent" && absentAt !== undefined && absentAt > entry.seenAt) {
      [entry.seenAt, entry.newFolder] = [absentAt, newFolder];
    }
    return entry;
  }

  private drop(item: Entry | Folder, suspects: Entry[]): void {
    if (!("files" in item)) return void suspects.push(Object.assign(item, NO_STAMP, { listed: false }));
    this.folders.delete(item.path);
    for (const child of [...item.files, ...item.folders]) this.drop(child, suspects);
  }

  private addFolder(file: string, absentAt?: number, newFolder?: string): Folder {
    const folder: Folder = { path: file, stamp: NO_STAMP, files: [], folders: [], hasRules: false, absentAt };
    if (absentAt !== undefined) folder.newFolder = newFolder;
    this.folders.set(file, folder);
    return folder;
  }

  private nearest(file: string): Folder | undefined {
    const parent = path.dirname(file);
    return this.folders.get(parent) ?? (parent === file ? undefined : this.nearest(parent));
  }
}

function isSuspect(entry: Entry, now: number): boolean {
  try {
    if (!sameStamp(entry, statOf(entry.path) ?? NO_STAMP)) return true;
  } catch {
    return true;
  }
  entry.seenAt = now;
  return false;
}
