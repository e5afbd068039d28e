// What each file held when it was last looked at. A file is read again only when its stamp has changed.
import fs from "node:fs";
import { reasonOf } from "../system/errors.js";
import { realLocation, realPath, statOf } from "../system/paths.js";
import { ABSENT, type Version } from "./content.js";
import type { Store } from "./store.js";

const MB = 2 ** 20;
export const LIMITS = { fileBytes: 10 * MB, ignoredFileBytes: MB, files: 100_000, bytes: 1024 * MB };
export type Limits = typeof LIMITS;

/** Not captured, which is never the same as absent. */
export interface Uncovered {
  type: "uncovered";
  reason: string;
}

export interface Stamp {
  ctimeMs: number;
  mtimeMs: number;
  size: number;
  ino: number;
}

export interface Entry extends Stamp {
  path: string;
  /** Undefined until it is first read. */
  state?: Version | Uncovered;
  /** When the state was last known to hold. */
  seenAt: number;
  /** The `at` of its latest reading. */
  at?: number;
  /** Whether its folder named it when it was last listed. */
  listed: boolean;
  /** The outermost folder that appeared along with the file. */
  newFolder?: string;
}

export interface Reading {
  entry: Entry;
  state: Version | Uncovered;
  stamp: Stamp;
  /** When the file last changed, by the file system's clock. */
  at?: number;
  seenAt: number;
}

/** Equals no stamp, itself included. */
export const NO_STAMP: Stamp = { ctimeMs: NaN, mtimeMs: NaN, size: 0, ino: 0 };

export const sameStamp = (a: Stamp, b: Stamp): boolean =>
  a.ctimeMs === b.ctimeMs && a.mtimeMs === b.mtimeMs && a.size === b.size && a.ino === b.ino;

/** A second write within one tick of the file system's clock would leave the stamp as it is, so a fresh one is void. */
export function stampOf({ ctimeMs, mtimeMs, size, ino }: Stamp): Stamp {
  const tick = ctimeMs % 1000 === 0 ? 2500 : 30;
  return { ctimeMs: Math.abs(Date.now() - ctimeMs) < tick ? NaN : ctimeMs, mtimeMs, size, ino };
}

export const stampKey = (file: string, { ctimeMs, mtimeMs, size, ino }: Stamp): string =>
  `${ctimeMs} ${mtimeMs} ${size} ${ino} ${file}`;

export class Snapshot {
  readonly entries = new Map<string, Entry>();
  /** Entries with a new state, until someone empties it. */
  readonly changed = new Set<Entry>();
  /** Hashes by `stampKey`, from an earlier window, which spare the first snapshot its reading. */
  readonly hints = new Map<string, string>();
  /** How much more may be copied. Each prompt and each undo renews it, so a growing log cannot fill the disk. */
  private allowance: number;

  constructor(
    private readonly store: Store,
    readonly limits: Limits,
    private readonly isIgnored: (file: string) => boolean,
  ) {
    this.allowance = limits.bytes;
  }

  renewAllowance(): void {
    this.allowance = this.limits.bytes;
  }

  /** `absentAt` is a time at which the path is known to have been free. */
  add(file: string, absentAt?: number, newFolder?: string): Entry {
    const state = absentAt === undefined ? undefined : ABSENT;
    const entry = { path: file, ...NO_STAMP, state, seenAt: absentAt ?? 0, at: undefined, listed: false, newFolder };
    this.entries.set(file, entry);
    return entry;
  }

  /** What the path holds now, or undefined if its stamp says that nothing changed. */
  read(entry: Entry): Reading | undefined {
    const seenAt = Date.now();
    const reading: Reading = { entry, state: ABSENT, stamp: NO_STAMP, seenAt };
    try {
      const stats = statOf(entry.path);
      if (stats && sameStamp(entry, stats)) {
        entry.seenAt = seenAt;
        return undefined;
      }
      if (!stats || !(stats.isFile() || stats.isSymbolicLink())) return reading;
      // After a rename to another letter case, or behind a folder that became a link, the name finds another file.
      if (entry.state && (stats.isFile() ? realPath : realLocation)(entry.path) !== entry.path) return reading;
      reading.at = stats.ctimeMs;
      return { ...reading, stamp: stampOf(stats), state: this.capture(entry.path, stats) };
    } catch (error) {
      return { ...reading, state: { type: "uncovered", reason: reasonOf(error) } };
    }
  }

  /** A reading of bytes that the file held, or is about to, though the disk may have moved on. */
  assume(entry: Entry, bytes: Uint8Array): Reading | undefined {
    try {
      const mode = entry.state?.type === "file" ? entry.state.mode : fs.statSync(entry.path).mode & 0o7777;
      if (bytes.length > this.limits.fileBytes) return undefined;
      return { entry, state: { type: "file", hash: this.store.put(bytes), mode }, stamp: NO_STAMP, seenAt: Date.now() };
    } catch {
      // The reading of the disk, which follows, meets the same obstacle and names it.
      return undefined;
    }
  }

  accept({ entry, state, stamp, seenAt, at }: Reading): void {
    if (JSON.stringify(state) !== JSON.stringify(entry.state)) this.changed.add(entry);
    Object.assign(entry, stamp, { state, seenAt, at });
  }

  private capture(file: string, stats: fs.Stats): Version | Uncovered {
    if (stats.isSymbolicLink()) return { type: "link", target: fs.readlinkSync(file) };
    const { fileBytes, ignoredFileBytes } = this.limits;
    if (stats.size > fileBytes) return { type: "uncovered", reason: `larger than ${fileBytes / MB} MB` };
    if (stats.size > ignoredFileBytes && this.isIgnored(file)) {
      return { type: "uncovered", reason: `ignored and larger than ${ignoredFileBytes / MB} MB` };
    }
    const mode = stats.mode & 0o7777;
    const hint = this.hints.get(stampKey(file, stats));
    if (hint) return { type: "file", hash: hint, mode };
    if (stats.size > this.allowance) throw new Error(`past the limit of ${this.limits.bytes / MB} MB of copies`);
    this.allowance -= stats.size;
    return { type: "file", hash: this.store.put(fs.readFileSync(file)), mode };
  }
}
