import { randomUUID } from "node:crypto";
import { readdir, rm, stat, utimes, writeFile } from "node:fs/promises";
import { join } from "node:path";
import { unlessMissing } from "../../system/errors.js";

const HEARTBEAT_MS = 10_000;
/** Past this age a claim is void even if its process id lives, since ids are reused. */
const STALE_MS = 60_000;

/**
 * Claims a folder, and resolves to the release, or to undefined if another holds it. A claim names its process, so
 * that an agent restarted after a crash need not wait for the old claim to age.
 */
export async function lockFolder(folder: string): Promise<(() => Promise<void>) | undefined> {
  const name = `${process.pid}.${randomUUID()}.lock`;
  const claim = join(folder, name);
  await writeFile(claim, "");
  const heartbeat = setInterval(() => void utimes(claim, new Date(), new Date()).catch(() => {}), HEARTBEAT_MS).unref();
  const release = (): Promise<void> => {
    clearInterval(heartbeat);
    return rm(claim, { force: true });
  };
  for (const other of await readdir(folder)) {
    if (other === name || !other.endsWith(".lock")) continue;
    const touched = (await stat(join(folder, other)).catch(unlessMissing))?.mtimeMs ?? 0;
    if (Date.now() - touched < STALE_MS && isAlive(parseInt(other))) {
      await release();
      return undefined;
    }
    await rm(join(folder, other), { force: true });
  }
  return release;
}

function isAlive(pid: number): boolean {
  try {
    return process.kill(pid, 0);
  } catch {
    return false;
  }
}
