// What a screen reader hears: finished messages, notices and requests, never chunks.
import { signal } from "@preact/signals";
import type { ChatState, Request } from "../../src/thread/state.js";
import type { Item } from "./thread.js";

const MAX_SPOKEN_CHARS = 4000;
const MAX_KEPT = 5;

export const announcements = signal<{ id: number; text: string }[]>([]);
const spoken = new WeakSet<Item>();
let count = 0;

function say(text: string): void {
  announcements.value = [...announcements.value, { id: count++, text: text.slice(0, MAX_SPOKEN_CHARS) }].slice(
    -MAX_KEPT,
  );
}

function describe(request: Request, agent: string): string {
  if (request.type === "permission") return `${agent} asks for permission: ${request.tool.title}`;
  return request.type === "form" ? `${request.agent} asks: ${request.message}` : request.title;
}

/** `known` is how many of the items there were before this update. */
export function announce(before: ChatState, after: ChatState, items: readonly Item[], known: number): void {
  if (!document.body.classList.contains("vscode-using-screen-reader")) return;
  const ended = before.activity !== "idle" && before.activity !== "starting" && after.activity === "idle";
  const asked = after.requests.filter(({ id }) => !before.requests.some((request) => request.id === id));
  // An answer is finished when something follows it. One that ended an earlier turn is old news.
  const from = before.activity === "idle" || before.activity === "starting" ? known : Math.max(0, known - 1);
  for (const item of items.slice(from)) {
    const { entry } = item;
    const finished = item !== items.at(-1) || ended || asked.length > 0 || entry.type === "notice";
    if (!finished || spoken.has(item) || entry.parent) continue;
    spoken.add(item);
    if (entry.type === "agent") say(`${after.agent.name}: ${entry.text}`);
    if (entry.type === "notice") say(entry.title);
  }
  for (const request of asked) say(describe(request, after.agent.name));
  if (ended) say(`${after.agent.name} has finished.`);
}
