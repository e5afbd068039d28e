import { MIB, readBytes } from "../system/files.js";
import { parseConfig, type Config, type Source } from "./config.js";

/** Undefined if the file is missing. */
export async function readSmallFile(file: string): Promise<string | undefined> {
  const bytes = await readBytes(file, MIB);
  return bytes && new TextDecoder().decode(bytes);
}

export async function readConfig(source: Source): Promise<Config> {
  try {
    return parseConfig((await readSmallFile(source.file)) ?? "", source);
  } catch (error) {
    return { source, entries: [], inputs: [], problem: { message: (error as Error).message } };
  }
}
