import { readFile, stat } from "node:fs/promises";
import { parseConfig, type Config, type Source } from "./config.js";

export const MAX_FILE_BYTES = 1024 * 1024;

/** Undefined if the file is missing. */
export async function readSmallFile(file: string): Promise<string | undefined> {
  try {
    const stats = await stat(file);
    // A link to a pipe or a device would never finish.
    if (!stats.isFile()) throw new Error(`${file} is not a regular file.`);
    if (stats.size > MAX_FILE_BYTES) throw new Error(`${file} is larger than 1 MB.`);
    return new TextDecoder().decode(await readFile(file));
  } catch (error) {
    const { code } = error as NodeJS.ErrnoException;
    if (code === "ENOENT" || code === "ENOTDIR") return undefined;
    throw error;
  }
}

export async function readConfig(source: Source): Promise<Config> {
  try {
    return parseConfig((await readSmallFile(source.file)) ?? "", source);
  } catch (error) {
    return { source, entries: [], inputs: [], problem: { message: (error as Error).message } };
  }
}
