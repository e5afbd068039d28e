import type { Entry } from "../../thread/entries.js";
import type { ChatStore } from "./store.js";

export interface Hit {
  entryId: string;
  /** The words around the match, on one line. */
  excerpt: string;
}

interface Indexed {
  /** In lower case, with the entries one after another. */
  text: string;
  entries: { id: string; start: number; text: string }[];
}

export const MAX_INDEX_CHARS = 128 * 1024 * 1024;
const READS_AT_ONCE = 16;

/** Full-text search over what was said in stored chats, and the names of their tool calls. */
export class ChatSearch {
  private readonly chats = new Map<string, Indexed>();
  private chars = 0;

  constructor(private readonly store: ChatStore) {}

  /** Reads the chats in order, up to the cap, and calls `progressed` as more become searchable. */
  async index(ids: readonly string[], signal: AbortSignal, progressed: () => void): Promise<void> {
    for (let at = 0; at < ids.length && this.chars < MAX_INDEX_CHARS && !signal.aborted; at += READS_AT_ONCE) {
      await Promise.allSettled(
        ids.slice(at, at + READS_AT_ONCE).map(async (id) => this.add(id, (await this.store.transcript(id)).entries)),
      );
      progressed();
    }
  }

  /** A chat matches when it holds every word. The hit is at the first of them. */
  find(id: string, words: readonly string[]): Hit | undefined {
    const chat = this.chats.get(id);
    const at = chat?.text.indexOf(words[0] ?? "") ?? -1;
    if (!chat || at < 0 || !words.slice(1).every((word) => chat.text.includes(word))) return undefined;
    const entry = chat.entries.findLast(({ start }) => start <= at);
    if (!entry) return undefined;
    const from = Math.max(0, at - entry.start - 30);
    return { entryId: entry.id, excerpt: (from ? "…" : "") + entry.text.slice(from, from + 140).replace(/\s+/g, " ") };
  }

  private add(id: string, all: readonly Entry[]): void {
    const chat: Indexed = { text: "", entries: [] };
    for (const entry of all) {
      const text = "text" in entry ? entry.text : entry.type === "tool" ? `${entry.title} ${entry.command ?? ""}` : "";
      chat.entries.push({ id: entry.id, start: chat.text.length, text });
      chat.text += `${text.toLowerCase()}\n`;
    }
    this.chars += chat.text.length;
    this.chats.set(id, chat);
  }
}

export function wordsOf(query: string): string[] {
  return query.toLowerCase().split(/\s+/).filter(Boolean);
}
