// The temporary file from which a write is renamed into place. Its name tells whether its writer still lives.
import { randomUUID } from "node:crypto";
import fs from "node:fs";
import path from "node:path";
import { codeOf } from "./errors.js";

const DRAFT = /^\.gangway-(\d+)-[\da-f]{8}\.tmp$/;

export const draftBeside = (file: string): string =>
  path.join(path.dirname(file), `.gangway-${process.pid}-${randomUUID().slice(0, 8)}.tmp`);

export const isDraft = (name: string): boolean => DRAFT.test(name);

/** Removes the draft of a write that was killed. Should its writer live on another machine, that write only fails. */
export function removeIfAbandoned(file: string): void {
  const pid = DRAFT.exec(path.basename(file))?.[1];
  try {
    if (pid) process.kill(Number(pid), 0);
  } catch (error) {
    if (codeOf(error) === "ESRCH") fs.unlink(file, () => {});
  }
}

/** Replaces a file of Gangway's own in one step, readable by the user alone. Synchronous, to be done before an exit. */
export function writePrivate(file: string, data: Uint8Array | string): void {
  const draft = draftBeside(file);
  try {
    if (!fs.existsSync(path.dirname(file))) fs.mkdirSync(path.dirname(file), { recursive: true, mode: 0o700 });
    fs.writeFileSync(draft, data, { mode: 0o600 });
    fs.renameSync(draft, file);
  } catch (error) {
    fs.rmSync(draft, { force: true });
    throw error;
  }
}
