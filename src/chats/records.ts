// The ways in which a chat begins.
import { randomUUID } from "node:crypto";
import type { AgentChoice } from "../thread/state.js";
import { Transcript } from "../thread/transcript.js";
import { nothingUnsent, type ChatMeta } from "./store/format.js";
import type { ChatRecord } from "./store/store.js";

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
