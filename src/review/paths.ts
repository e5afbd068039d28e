// Snapshots and ledgers know each file by its real path, so that a link to it is not a second file.
import fs from "node:fs";
import path from "node:path";

/** File dates come from a coarser clock than the host's. */
export const CLOCK_TICK_MS = 20;

export const isInside = (folder: string, file: string): boolean =>
  file === folder || file.startsWith(folder.endsWith(path.sep) ? folder : folder + path.sep);

/** Resolves links and letter case as far as the path exists. */
export function realPath(file: string): string {
  try {
    // Asking first is several times cheaper than the error.
    return fs.existsSync(file) ? fs.realpathSync.native(file) : realLocation(file);
  } catch {
    return realLocation(file);
  }
}

/** The same, but a link names itself. */
export function realLocation(file: string): string {
  const parent = path.dirname(file);
  return parent === file ? file : path.join(realPath(parent), path.basename(file));
}

/** The outermost of a path's folders that does not exist. */
export function missingFolder(file: string): string | undefined {
  const parent = path.dirname(file);
  return parent === file || fs.existsSync(parent) ? undefined : (missingFolder(parent) ?? parent);
}

const IF_THERE = { throwIfNoEntry: false };

/** Undefined if nothing is there. */
export function statOf(file: string): fs.Stats | undefined {
  try {
    return fs.lstatSync(file, IF_THERE);
  } catch (error) {
    if (codeOf(error) === "ENOTDIR") return undefined;
    throw error;
  }
}

export const codeOf = (error: unknown): string | undefined => (error as NodeJS.ErrnoException).code;

const REASONS: Record<string, string> = {
  ENOSPC: "the disk is full",
  EDQUOT: "the disk is full",
  EACCES: "permission denied",
  EPERM: "permission denied",
  EROFS: "the disk is read-only",
  ENOTEMPTY: "a folder with files is in its place",
};

export const reasonOf = (error: unknown): string => REASONS[codeOf(error) ?? ""] ?? (error as Error).message;
