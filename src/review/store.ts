// The private folder that holds copies of files, by their hash, and the JSON documents that refer to them.
// Everything appears by rename, so a kill leaves no half of anything, and two windows need no lock.
import { createHash } from "node:crypto";
import fs from "node:fs";
import path from "node:path";
import { deflateSync, inflateSync } from "node:zlib";
import { writePrivate } from "../system/drafts.js";

export const FORMAT = 1;
const DAY = 86_400_000;
export const KEPT_DAYS = 30;

export class NewerFormatError extends Error {
  constructor(file: string) {
    super(`${file} was written by a newer version of Gangway, and is left as it is.`);
  }
}

export const hashOf = (data: Uint8Array | string): string =>
  createHash("sha256").update(data).digest("hex").slice(0, 40);

/** Each top-level document lists the copies that it needs, so that pruning has to understand nothing else. */
export interface Referrer {
  hashes: string[];
}

export class Store {
  constructor(readonly folder: string) {}

  private objectAt(hash: string): string {
    return path.join(this.folder, "objects", hash.slice(0, 2), hash.slice(2));
  }

  put(bytes: Uint8Array): string {
    const hash = hashOf(bytes);
    const file = this.objectAt(hash);
    // A fresh date shields the copy from another window's pruning. A power cut can leave it empty.
    if (fs.statSync(file, { throwIfNoEntry: false })?.size) fs.utimesSync(file, new Date(), new Date());
    else writePrivate(file, deflateSync(bytes, { level: 1 }));
    return hash;
  }

  get(hash: string): Buffer {
    try {
      return inflateSync(fs.readFileSync(this.objectAt(hash)));
    } catch (cause) {
      throw new Error("its saved copy is missing or damaged", { cause });
    }
  }

  /** Undefined if the document is missing. */
  read<Document>(name: string): Document | undefined {
    const file = path.join(this.folder, name);
    if (!fs.existsSync(file)) return undefined;
    const document = JSON.parse(fs.readFileSync(file, "utf8")) as Document & { version: number };
    if (document.version > FORMAT) throw new NewerFormatError(file);
    return document;
  }

  write(name: string, document: object): void {
    writePrivate(path.join(this.folder, name), JSON.stringify({ version: FORMAT, ...document }));
  }

  list(name: string): string[] {
    const folder = path.join(this.folder, name);
    return fs.existsSync(folder) ? fs.readdirSync(folder) : [];
  }

  remove(name: string): void {
    fs.rmSync(path.join(this.folder, name), { recursive: true, force: true });
  }

  /** Marks a document as in use. False if it is gone. */
  touch(name: string): boolean {
    const file = path.join(this.folder, name);
    if (!fs.existsSync(file)) return false;
    fs.utimesSync(file, new Date(), new Date());
    return true;
  }

  /** At most once a day: drops documents unused for a month, then the copies that none needs. */
  async prune(now = Date.now()): Promise<void> {
    const age = async (name: string): Promise<number> =>
      now - ((await fs.promises.stat(path.join(this.folder, name)).catch(() => undefined))?.mtimeMs ?? 0);
    if ((await age("pruned.json")) < DAY) return;
    this.write("pruned.json", {});
    const needed = new Set<string>();
    const owners = [
      ...this.list("roots").map((name) => [`roots/${name}`, `roots/${name}`] as const),
      ...this.list("chats").map((id) => [`chats/${id}`, `chats/${id}/chat.json`] as const),
    ];
    for (const [owner, document] of owners) {
      try {
        const hashes = owner.endsWith(".tmp") ? [] : (this.read<Referrer>(document)?.hashes ?? []);
        const unused = Math.min(await age(owner), await age(document)) > KEPT_DAYS * DAY;
        if (unused) this.remove(owner);
        else for (const hash of hashes) needed.add(hash);
      } catch (error) {
        // What a newer version needs cannot be known. A damaged document needs nothing.
        if (!(error instanceof SyntaxError)) return;
      }
    }
    for (const prefix of this.list("objects")) {
      for (const rest of await fs.promises.readdir(path.join(this.folder, "objects", prefix))) {
        const name = `objects/${prefix}/${rest}`;
        if (!needed.has(prefix + rest) && (await age(name)) > DAY) this.remove(name);
      }
    }
  }
}
