import { mkdirSync, rmSync, existsSync, writeFileSync } from "node:fs";
import { homedir } from "node:os";
import path from "node:path";
import lockfile from "proper-lockfile";

/** Editors, agents and other downloads that outlive a checkout. */
export const CACHE = process.env.GANGWAY_CACHE ?? path.join(homedir(), ".cache", "gangway");

/** Fills a folder of the cache once, even when several runs ask together or an earlier one was interrupted. */
export async function cached(name: string, fill: (folder: string) => void | Promise<void>): Promise<string> {
  const folder = path.join(CACHE, name);
  const unfinished = `${folder}.unfinished`;
  const isFilled = (): boolean => existsSync(folder) && !existsSync(unfinished);
  if (isFilled()) return folder;

  mkdirSync(path.dirname(folder), { recursive: true });
  const release = await lockfile.lock(folder, { realpath: false, retries: { retries: 1200, factor: 1 } });
  try {
    if (isFilled()) return folder;
    writeFileSync(unfinished, "");
    rmSync(folder, { recursive: true, force: true });
    await fill(folder);
    rmSync(unfinished);
    return folder;
  } finally {
    await release();
  }
}
