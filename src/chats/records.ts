// The ways in which a chat begins.
import { randomUUID } from "node:crypto";
import type { AgentChoice } from "../thread/state.js";
import { Transcript } from "../thread/transcript.js";
import type { ChatHandle } from "./ports.js";
import { toHandoff } from "./retelling.js";
import { nothingUnsent, type ChatMeta } from "./store/format.js";
import type { ChatRecord } from "./store/store.js";

/** The key of the note that retells a conversation which the agent has not seen. */
export const HANDOFF = "handoff";

export function blankRecord(
  agent: AgentChoice,
  roots: readonly [string, ...string[]],
  more?: Partial<ChatMeta>,
): ChatRecord {
  const meta: ChatMeta = {
    id: randomUUID(),
    title: "",
    renamed: undefined,
    agent: { id: agent.id, name: agent.name },
    roots: [...roots],
    updatedAt: Date.now(),
    session: undefined,
    chosen: {},
    notes: {},
    plans: [],
    usage: undefined,
    ...more,
  };
  return { meta, transcript: new Transcript(), unsent: nothingUnsent() };
}

/** A new chat that starts with the transcript of another. */
export function copiedRecord(source: Transcript, record: ChatRecord): ChatRecord {
  for (const patch of source.toPatches()) record.transcript.patch(patch);
  return record;
}

/** Retells a chat, without the prompt that is waiting to be sent. */
export function handoffOf(chat: ChatHandle, waitingEntryId?: string): string {
  const entries = chat.entries.filter(({ id }) => id !== waitingEntryId);
  const edited = entries.flatMap((entry) =>
    entry.type === "tool" && entry.status === "completed" ? entry.content.filter((it) => it.type === "diff") : [],
  );
  const files = new Set([...(chat.state.changes?.files ?? []), ...edited].map(({ path }) => path));
  return toHandoff(entries, [...files]);
}
