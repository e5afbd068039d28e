// What the reader has opened and closed, for as long as the page lives.
import { signal } from "@preact/signals";
import { chat, thread } from "../store.js";

const choices = signal<Record<string, ReadonlyMap<string, boolean>>>({});

/** By entry id, or by row key for a part that folds by itself. */
export const folds = (): ReadonlyMap<string, boolean> | undefined => choices.value[chat.id.value ?? ""];

export function setOpen(id: string, open: boolean): void {
  choices.value = { ...choices.value, [chat.id.value ?? ""]: new Map(folds()).set(id, open) };
}

/** Opens the subagents around an entry. */
export function openAround(entryId: string): void {
  const parentOf = (id: string): string | undefined => thread.value.get(id)?.entry.parent;
  for (let id = parentOf(entryId), left = 100; id && left; id = parentOf(id), left--) setOpen(id, true);
}
