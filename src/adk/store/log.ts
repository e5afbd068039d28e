// An append-only file of JSON records, one a line, each with the format's version.
import { appendFileSync } from "node:fs";
import { readFile } from "node:fs/promises";
import { unlessMissing } from "../../system/errors.js";

const VERSION = 1;

export class NewerFormatError extends Error {
  constructor(path: string, version: number) {
    super(`${path} was written by a newer Gangway (format ${version}; this one reads ${VERSION}). Update Gangway.`);
  }
}

/** One synchronous write: records keep their order, and those of two processes do not mix. */
export function appendRecord(path: string, data: unknown): void {
  // The line break comes first, so that the torn tail of a killed writer cannot swallow this record.
  appendFileSync(path, `\n${JSON.stringify({ version: VERSION, data })}`, { mode: 0o600 });
}

/** Undefined if the file is missing. Torn records are skipped. */
export async function readRecords<T>(path: string): Promise<T[] | undefined> {
  const bytes = await readFile(path).catch(unlessMissing);
  if (!bytes) return undefined;
  const records: T[] = [];
  for (let start = 0, end; start < bytes.length; start = end + 1) {
    end = bytes.indexOf("\n", start);
    if (end < 0) end = bytes.length;
    const record = end > start ? parse<T>(bytes.toString("utf8", start, end)) : undefined;
    if (record && record.version > VERSION) throw new NewerFormatError(path, record.version);
    if (record?.data) records.push(record.data);
  }
  return records;
}

function parse<T>(line: string): { version: number; data?: T } | undefined {
  try {
    return JSON.parse(line) as { version: number; data?: T };
  } catch {
    return undefined;
  }
}
