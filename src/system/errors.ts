// The errors of the file system, by code and in words.

const REASONS: Record<string, string> = {
  ENOSPC: "the disk is full",
  EDQUOT: "the disk quota is used up",
  EACCES: "permission denied",
  EPERM: "permission denied",
  EROFS: "the disk is read-only",
  ENOTDIR: "a part of its path is a file",
  EEXIST: "a part of its path is a file",
  ENOTEMPTY: "a folder with files is in its place",
};

export const codeOf = (error: unknown): string => (error as NodeJS.ErrnoException).code ?? "";

export const reasonOf = (error: unknown): string => REASONS[codeOf(error)] ?? (error as Error).message;

/** For `catch`: a path that leads nowhere gives undefined. */
export function unlessMissing(error: unknown): undefined {
  if (["ENOENT", "ENOTDIR", "ENAMETOOLONG"].includes(codeOf(error))) return undefined;
  throw error;
}

/** Undefined if `work` throws, for what can be done without. */
export function attempt<Result>(work: () => Result): Result | undefined {
  try {
    return work();
  } catch {
    return undefined;
  }
}
