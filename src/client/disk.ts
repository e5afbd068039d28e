import { randomUUID } from "node:crypto";
import { access, chmod, constants, mkdir, rename, rm, stat, writeFile } from "node:fs/promises";
import { dirname, join } from "node:path";

/** For `catch`: a path that leads nowhere gives undefined. */
export function unlessMissing(error: NodeJS.ErrnoException): undefined {
  if (error.code === "ENOENT" || error.code === "ENOTDIR" || error.code === "ENAMETOOLONG") return undefined;
  throw error;
}

/** Whole or not at all, whatever happens to the process or the disk. Keeps the file's mode, and makes its folders. */
export async function replaceFile(path: string, content: string): Promise<void> {
  const old = await stat(path).catch(unlessMissing);
  await (old ? access(path, constants.W_OK) : mkdir(dirname(path), { recursive: true }));
  // By this name, snapshots leave the draft out, and remove it once its writer has died.
  const draft = join(dirname(path), `.gangway-${process.pid}-${randomUUID().slice(0, 8)}.tmp`);
  try {
    await writeFile(draft, content, { mode: old?.mode, flush: true });
    if (old) await chmod(draft, old.mode);
    await rename(draft, path);
  } finally {
    await rm(draft, { force: true });
  }
}
