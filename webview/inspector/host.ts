// What the host has told the view, and the way to ask for more.
import { batch, signal } from "@preact/signals";
import type { Detail, Filter, InspectorIntent, InspectorMessage, Screen } from "../../src/inspect/view.js";

declare const acquireVsCodeApi: () => { postMessage(message: unknown): void };

const api = acquireVsCodeApi();

export const screen = signal<Screen | undefined>(undefined);
export const detail = signal<Detail | undefined>(undefined);
export const filter = signal<Filter>({ search: "", hidden: [], findingsOnly: false });
/** A row to scroll to. The list takes it once it has done so. */
export const sought = signal<number | undefined>(undefined);

export function send(intent: InspectorIntent): void {
  api.postMessage(intent);
}

export function changeFilter(change: Partial<Filter>): void {
  send({ type: "filter", filter: (filter.value = { ...filter.value, ...change }) });
}

let pendingIndex: number | undefined;

window.addEventListener("message", ({ data }: MessageEvent<InspectorMessage>) => {
  if (data.type === "filter") filter.value = data.filter;
  if (data.type === "selection") [detail.value, pendingIndex] = [data.detail, data.index];
  if (data.type !== "screen") return;
  // The screen that follows a selection gives the list the height that it needs to scroll there.
  batch(() => ([screen.value, sought.value, pendingIndex] = [data.screen, pendingIndex ?? sought.value, undefined]));
});
