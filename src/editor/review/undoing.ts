// Undo, rewind and redo as the user meets them: what is asked first, and what is said afterwards.
import type { ChatHandle } from "../../chats/ports.js";
import { preview, redo, undo, type Effect, type Failure, type Target } from "../../review/decisions.js";
import type { Review } from "../../review/review.js";
import type { Hunk } from "../../review/weave.js";
import type { UserEntry } from "../../thread/entries.js";
import type { Names } from "./names.js";

const MAX_PREVIEWED = 200;
const MAX_TOLD = 20;
const ACTIONS = { restore: "Restore", remove: "Delete", recreate: "Bring back" };

export function capped(items: string[], most: number): string[] {
  return items.length > most ? [...items.slice(0, most), `and ${items.length - most} more`] : items;
}

export class Undoing {
  /** Only the latest question stands. */
  private asking = new AbortController();
  private offering = new AbortController();

  constructor(
    private readonly chat: ChatHandle,
    private readonly review: Review,
    private readonly names: Names,
    /** Brings the chat into view, since an undo may start in an editor. */
    private readonly reveal: () => void,
  ) {}

  undoAll(): Promise<void> {
    return this.undo(undefined, "Undo All", (paths) => `The user undid your changes to ${this.list(paths)}.`);
  }

  undoFile(targets: Target[]): Promise<void> {
    const label = `Undo in ${this.names.label(targets[0]!.path)}`;
    return this.undo(targets, label, (paths) => `The user undid your changes to ${this.list(paths)}.`);
  }

  undoHunk(path: string, hunk: Hunk): Promise<void> {
    const note = `The user undid your change at line ${hunk.start + 1} of ${this.list([path])}.`;
    return this.undo([{ path, ids: hunk.ids }], `Undo in ${this.names.label(path)}`, () => note);
  }

  async redo(): Promise<void> {
    const describe = (paths: string[]): string => `The user brought back your changes to ${this.list(paths)}.`;
    this.withdrawOffer();
    this.report(await redo(this.review, describe));
  }

  async rewind(entryId: string): Promise<void> {
    const { chat, review } = this;
    const turn = review.ledger.book.checkpoints.find((checkpoint) => checkpoint.entryId === entryId)?.turn;
    const entry = chat.entries.find((other): other is UserEntry => other.id === entryId && other.type === "user");
    if (turn === undefined || !entry) return chat.notice("warning", "This message has no checkpoint to rewind to.");
    const title = "Rewind the files to before this message?";
    if (review.activity.inTurn) {
      const detail = "The agent is still working. It is stopped first, and then you see what would change.";
      if (!(await this.confirm({ title: "Stop the agent to rewind?", detail }))) return;
      await chat.stop();
    }
    const effects = await preview(review, { turn });
    const missed = review.ledger
      .missedSince(turn)
      .map(({ path, reason }) => `Cannot restore ${this.names.label(path)}: ${reason}`);
    if (effects.length + missed.length > 0) {
      const items = [...capped(missed, MAX_TOLD), ...this.describe(effects)];
      const detail = "Your own edits stay, other files are not touched, and you can take the rewind back.";
      if (!(await this.confirm({ title, detail, items }))) return;
      const quote = JSON.stringify(entry.text.slice(0, 80));
      const note = (paths: string[]): string =>
        `The user rewound the files to before their message ${quote}, which undid your changes to ${this.list(paths)}.`;
      if (this.report(await undo(review, { turn, targets: effects }, "Rewind", note))) return;
    }
    void this.offerAgain(entry, effects.length > 0);
  }

  withdrawOffer(): void {
    this.offering.abort();
  }

  private async undo(targets: Target[] | undefined, label: string, note: (paths: string[]) => string): Promise<void> {
    const effects = await preview(this.review, { targets });
    const doubtful = effects.filter((effect) => effect.unknownOrigin || effect.typedIn);
    if (doubtful.length > 0) {
      const reasons = [
        doubtful.some((effect) => effect.unknownOrigin) &&
          "No tool call accounts for a change of unknown origin, so it may be yours or another program's.",
        doubtful.some((effect) => effect.typedIn) &&
          "Lines that you typed in stay as they are, and the lines that the agent removed come back beside them.",
      ];
      const title = effects.length > 1 ? `Undo the changes to ${effects.length} files?` : "Undo this change?";
      const question = { title, detail: reasons.filter(Boolean).join(" "), items: this.describe(doubtful) };
      if (!(await this.confirm(question))) return;
    }
    if (effects.length > 0) this.report(await undo(this.review, { targets: effects }, label, note));
  }

  private async confirm(question: { title: string; detail: string; items?: string[] }): Promise<boolean> {
    this.asking.abort();
    this.asking = new AbortController();
    this.reveal();
    const choices = [
      { id: "confirm", label: "Confirm", primary: true },
      { id: "cancel", label: "Cancel" },
    ];
    return (await this.chat.ask({ ...question, choices }, this.asking.signal)) === "confirm";
  }

  private async offerAgain({ text, attachments }: UserEntry, changed: boolean): Promise<void> {
    this.withdrawOffer();
    this.offering = new AbortController();
    const question = {
      title: changed ? "The files are rewound." : "There was nothing to rewind.",
      detail: `${this.chat.agent.name} still remembers the whole conversation.${changed ? " Your next message tells it what was undone." : ""}`,
      choices: [
        { id: "edit", label: "Edit and Send Again", primary: true },
        { id: "dismiss", label: "Dismiss" },
      ],
      optional: true,
    };
    if ((await this.chat.ask(question, this.offering.signal)) !== "edit") return;
    this.chat.insert(text);
    for (const attachment of attachments) this.chat.attach(attachment);
  }

  /** What may not be the agent's comes first, so that a long list cannot hide it. */
  private describe(effects: Effect[]): string[] {
    const lines = effects
      .toSorted((a, b) => Number(b.unknownOrigin) - Number(a.unknownOrigin) || (a.path < b.path ? -1 : 1))
      .map(({ action, path, unknownOrigin, typedIn }) => {
        const remarks = [unknownOrigin && "unknown origin", typedIn && "you typed in it"].filter(Boolean).join(", ");
        return `${ACTIONS[action]} ${this.names.label(path)}${remarks && ` (${remarks})`}`;
      });
    return capped(lines, MAX_PREVIEWED);
  }

  private list(paths: string[]): string {
    return capped(paths.map((path) => this.names.forAgent(path)).sort(), MAX_TOLD).join(", ");
  }

  /** Returns whether anything failed. */
  private report(failures: Failure[]): boolean {
    if (failures.length === 0) return false;
    const lines = failures.map(({ path, reason }) => `${this.names.label(path)}: ${reason}`);
    const title = failures.length > 1 ? `${failures.length} files were left as they are.` : "A file was left as it is.";
    this.chat.notice("error", title, capped(lines, MAX_TOLD).join("\n"));
    return true;
  }
}
