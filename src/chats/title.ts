import type { Entry } from "../thread/entries.js";
import type { Conversation } from "./conversation.js";

const UNTITLED = "New chat";
const MAX_TITLE_CHARS = 80;

/** A chat's title: the user's own, else the agent's, else the start of the first prompt. */
export class Title {
  text = "";
  renamed: boolean;

  constructor(
    private readonly conversation: Conversation,
    stored: { title: string; renamed?: boolean; session?: unknown },
  ) {
    this.renamed = stored.renamed ?? false;
    const hasBegun = stored.session !== undefined || conversation.transcript.entries.some(isPrompt);
    this.show(hasBegun || this.renamed ? stored.title : "");
    conversation.transcript.onPatch((patch) => {
      if (!this.text && patch.op === "put" && isPrompt(patch.entry)) this.show("");
    });
  }

  suggest(title: string): void {
    if (!this.renamed) this.show(title);
  }

  rename(title: string): void {
    this.renamed = title.trim() !== "";
    this.show(title);
  }

  private show(title: string): void {
    const first = this.conversation.transcript.entries.find(isPrompt);
    const words = (title.trim() || first?.text.trim() || first?.attachments[0]?.name || "").slice(0, 1000);
    const letters = Array.from(words.replace(/\s+/g, " "));
    this.text =
      letters.length > MAX_TITLE_CHARS ? `${letters.slice(0, MAX_TITLE_CHARS - 1).join("")}…` : letters.join("");
    this.conversation.update({ title: this.text || UNTITLED });
  }
}

function isPrompt(entry: Entry): entry is Extract<Entry, { type: "user" }> {
  return entry.type === "user";
}
