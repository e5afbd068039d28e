import type { ChatHandle } from "../../chats/ports.js";
import { childSignal } from "../../system/signals.js";
import type { Severity } from "../../thread/entries.js";
import type { Question } from "../../thread/state.js";

/** What a chat says about its MCP servers, without repeating itself. */
export class Reports {
  /** The servers that were too slow, and that the user reconnected for. */
  readonly awaited = new Set<string>();
  private readonly said = new Set<string>();
  private readonly offers = new Map<string, AbortController>();

  constructor(private readonly chat: ChatHandle) {}

  once(severity: Severity, title: string, detail: string): void {
    const key = `${title}\n${detail}`;
    const stored = this.chat.entries.some(
      (each) => each.type === "notice" && each.title === title && each.detail === detail,
    );
    if (!stored && !this.said.has(key)) this.chat.notice(severity, title, detail);
    this.said.add(key);
  }

  /** At most one offer is open for each `topic`. */
  offerReconnect(
    topic: string,
    question: Omit<Question, "choices">,
    signal = this.chat.signal,
    onAccept?: () => void,
  ): void {
    if (this.offers.has(topic)) return;
    const offer = childSignal(signal);
    this.offers.set(topic, offer);
    const choices = [
      { id: "reconnect", label: "Reconnect", primary: true },
      { id: "dismiss", label: "Dismiss" },
    ];
    void this.chat.ask({ ...question, choices, optional: true }, offer.signal).then((choice) => {
      offer.abort();
      if (this.offers.get(topic) === offer) this.offers.delete(topic);
      if (choice !== "reconnect") return;
      onAccept?.();
      // The chat shows a failure to reconnect by itself.
      this.chat.reconnect().catch(() => {});
    });
  }

  withdraw(topic: string): void {
    this.offers.get(topic)?.abort();
    this.offers.delete(topic);
  }
}
