// The only code of the review that writes the user's files.
import fs from "node:fs";
import path from "node:path";
import { writeBytes } from "../system/files.js";
import { isInside, realLocation, statOf } from "../system/paths.js";
import { bytesOfText, type Content } from "./content.js";
import type { Store } from "./store.js";

const OWNER_WRITES = 0o200;

export function bytesOf({ shape, text }: Content, store: Store): Buffer {
  if (shape.type === "text") return bytesOfText(text, shape.bom);
  if (shape.type === "file") return store.get(shape.hash);
  return Buffer.from(shape.type === "link" ? `Link to ${shape.target}\n` : "");
}

/** Replaces `from`, which the caller has just seen at the path, by `to`. */
export async function restore(
  store: Store,
  file: string,
  [{ shape: from }, to]: [Content, Content],
  newFolder: string | undefined,
): Promise<void> {
  if (realLocation(file) !== file) throw new Error("its folder has become a link");
  const { shape } = to;
  if (shape.type === "absent") {
    fs.unlinkSync(file);
    return removeEmptyFolders(path.dirname(file), newFolder);
  }
  const bytes = bytesOf(to, store);
  const there = statOf(file);
  if (there?.isDirectory()) fs.rmdirSync(file);
  else if (there && from.type === "absent") throw new Error("something else is in its place");
  else if (there && (from.type === "link" || shape.type === "link")) fs.unlinkSync(file);

  if (shape.type === "link") {
    fs.mkdirSync(path.dirname(file), { recursive: true });
    return fs.symlinkSync(shape.target, file);
  }
  // Only a file that the agent made read-only, or that is about to become so, is forced.
  if ("mode" in from && from.mode !== shape.mode) fs.chmodSync(file, from.mode | OWNER_WRITES);
  await writeBytes(file, bytes);
  if ((fs.statSync(file).mode & 0o7777) !== shape.mode) fs.chmodSync(file, shape.mode);
}

function removeEmptyFolders(folder: string, outermost: string | undefined): void {
  for (
    ;
    outermost && isInside(outermost, folder) && fs.readdirSync(folder).length === 0;
    folder = path.dirname(folder)
  ) {
    fs.rmdirSync(folder);
  }
}
