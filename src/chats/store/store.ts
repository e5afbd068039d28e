import { readdir, readFile, rm } from "node:fs/promises";
import path from "node:path";
import { unlessMissing } from "../../system/errors.js";
import { Transcript } from "../../thread/transcript.js";
import type { Unsent } from "../composer.js";
import { CHAT_FORMAT, ChatMeta, FILES, nothingUnsent, parseJson, parseLog, StoredUnsent } from "./format.js";

export interface ChatRecord {
  meta: ChatMeta;
  transcript: Transcript;
  unsent: Unsent;
}

/** A chat that this version cannot open. Its files are left as they are. */
export interface Unreadable {
  id: string;
  problem: string;
}

const READS_AT_ONCE = 64;

/** Reads the stored chats of all windows. No file is shared between chats, so windows need no locks. */
export class ChatStore {
  private readonly deleting = new Set<string>();

  constructor(private readonly root: string) {}

  folderOf(id: string): string {
    return path.join(this.root, id);
  }

  /** The newest first. */
  async list(): Promise<{ chats: ChatMeta[]; unreadable: Unreadable[] }> {
    const leaving = new Set(this.deleting);
    const folders = (await readdir(this.root, { withFileTypes: true }).catch(unlessMissing)) ?? [];
    const ids = folders.filter((folder) => folder.isDirectory()).map(({ name }) => name);
    const found: (ChatMeta | Unreadable)[] = [];
    while (ids.length) found.push(...(await Promise.all(ids.splice(-READS_AT_ONCE).map((id) => this.meta(id)))));
    const kept = found.filter(({ id }) => !leaving.has(id) && !this.deleting.has(id));
    return {
      chats: kept.flatMap((it) => ("problem" in it ? [] : it)).sort((a, b) => b.updatedAt - a.updatedAt),
      unreadable: kept.filter((it) => "problem" in it),
    };
  }

  async load(id: string): Promise<ChatRecord> {
    const [meta, transcript, unsent] = await Promise.all([
      this.meta(id),
      this.transcript(id),
      this.read(id, FILES.unsent),
    ]);
    if ("problem" in meta) throw new Error(meta.problem);
    return { meta, transcript, unsent: StoredUnsent.safeParse(parseJson(unsent)).data ?? nothingUnsent() };
  }

  async transcript(id: string): Promise<Transcript> {
    const transcript = new Transcript();
    for (const patch of parseLog(await this.read(id, FILES.log))) transcript.patch(patch);
    return transcript;
  }

  /** The chat leaves the list at once. Its files go after `closing`, since an open chat writes until it has closed. */
  async delete(id: string, closing?: Promise<void>): Promise<void> {
    this.deleting.add(id);
    try {
      await closing;
      await rm(this.folderOf(id), { recursive: true, force: true });
    } finally {
      this.deleting.delete(id);
    }
  }

  private async meta(id: string): Promise<ChatMeta | Unreadable> {
    const stored = parseJson(await this.read(id, FILES.meta).catch(() => "")) as { version?: unknown } | undefined;
    if (typeof stored?.version === "number" && stored.version > CHAT_FORMAT) {
      return { id, problem: "A newer version of Gangway stored this chat. Update Gangway to open it." };
    }
    const meta = ChatMeta.safeParse(stored).data;
    return meta
      ? { ...meta, id }
      : { id, problem: `${path.join(this.folderOf(id), FILES.meta)} is missing or damaged.` };
  }

  private async read(id: string, name: string): Promise<string> {
    return (await readFile(path.join(this.folderOf(id), name), "utf8").catch(unlessMissing)) ?? "";
  }
}
