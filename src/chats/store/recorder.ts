import { appendFileSync, existsSync } from "node:fs";
import path from "node:path";
import { writePrivate } from "../../system/drafts.js";
import { PatchBatch } from "../../thread/batch.js";
import type { Patch } from "../../thread/patches.js";
import { isUnfinished } from "../../thread/reducer.js";
import { sizeOf, type Transcript } from "../../thread/transcript.js";
import type { Unsent } from "../composer.js";
import { CHAT_FORMAT, FILES, type ChatMeta } from "./format.js";

export const SAVE_EVERY_MS = 250;
const RETRY_MS = 2000;
/** Some agents resend a command's whole output as it grows. A copy this large is written once, when it is final. */
const GROWING_TOOL_CHARS = 16_000;

export interface Recorded {
  transcript: Transcript;
  meta(): ChatMeta;
  unsent(): Unsent;
  failed(error: unknown): void;
}

/**
 * Stores one chat as it streams. The log only grows, by whole lines, and entry ids are unique to a window, so a chat
 * that is open in two windows keeps the text of both. Writes are synchronous, to be done before the host exits.
 */
export class Recorder {
  private readonly batch = new PatchBatch();
  private readonly written = new Map<string, string>();
  private timer: NodeJS.Timeout | undefined;
  private unsentChanged = true;
  private isFailing = false;
  private isStopped = false;
  private readonly stopListening: () => void;

  constructor(
    private readonly folder: string,
    private readonly chat: Recorded,
  ) {
    this.stopListening = chat.transcript.onPatch((patch) => {
      this.batch.add(patch);
      this.touch();
    });
  }

  /** Something has changed, and will be written soon. */
  touch(what?: "unsent"): void {
    this.unsentChanged ||= what === "unsent";
    if (!this.isStopped) this.timer ??= setTimeout(() => this.flush(), SAVE_EVERY_MS);
  }

  flush(): void {
    clearTimeout(this.timer);
    this.timer = undefined;
    if (this.isStopped) return;
    let patches = this.batch.take();
    try {
      const log = path.join(this.folder, FILES.log);
      // Also when another window has deleted the chat: this one is still using it.
      if (!existsSync(log)) {
        if (this.isBlank()) return;
        this.written.clear();
        this.unsentChanged = true;
        patches = this.chat.transcript.toPatches();
      }
      this.replace(FILES.meta, this.chat.meta());
      if (this.unsentChanged) this.replace(FILES.unsent, this.chat.unsent());
      const kept = patches.filter(isWorthKeeping);
      // The newline comes first, to end a torn line.
      appendFileSync(log, kept.length ? `\n${JSON.stringify(kept)}` : "", { mode: 0o600 });
      this.unsentChanged = this.isFailing = false;
    } catch (error) {
      for (const patch of patches) this.batch.add(patch);
      this.timer = setTimeout(() => this.flush(), RETRY_MS).unref();
      if (this.isFailing) return;
      this.isFailing = true;
      this.chat.failed(error);
    }
  }

  stop(): void {
    this.isStopped = true;
    clearTimeout(this.timer);
    this.stopListening();
  }

  /** Nothing has been said or typed, so there is nothing to come back to. */
  isBlank(): boolean {
    const { draft, queue } = this.chat.unsent();
    const isSilent = this.chat.transcript.entries.every(({ type }) => type === "notice");
    return isSilent && !draft.text.trim() && !draft.attachments.length && !queue.length && !this.chat.meta().session;
  }

  private replace(name: string, content: object): void {
    const json = JSON.stringify({ version: CHAT_FORMAT, ...content });
    if (this.written.get(name) === json) return;
    writePrivate(path.join(this.folder, name), json);
    this.written.set(name, json);
  }
}

function isWorthKeeping(patch: Patch): boolean {
  if (patch.op !== "put") return true;
  const { entry } = patch;
  if (entry.type === "notice") return !entry.passing;
  const isGrowing = entry.type === "tool" && entry.kind === "execute" && isUnfinished(entry);
  return !isGrowing || sizeOf(entry) < GROWING_TOOL_CHARS;
}
