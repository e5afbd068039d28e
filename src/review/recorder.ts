// Turns the changes that the monitor sees into one chat's records.
import { reasonOf } from "../system/errors.js";
import { missingFolder } from "../system/paths.js";
import { UNACCOUNTED, type Activity, type Claim, CLOCK_TICK_MS } from "./activity.js";
import { contentOf, sameContent, type Content, type Version } from "./content.js";
import { currentContent, recordContent, recordOf, type FileRecord } from "./file-record.js";
import type { Ledger } from "./ledger.js";
import { toLines, withoutEnding } from "./lines.js";
import type { Change } from "./monitor.js";
import type { Store } from "./store.js";

/** Past this many lines in a chat's records, further files are reviewed whole, without hunks. */
const MAX_LINES = 1_000_000;

export class Recorder {
  /** For each file, the lines that the user's saves of this turn added (true) or removed (false). */
  private readonly saves = new Map<string, Map<string, boolean>>();

  constructor(
    private readonly store: Store,
    private readonly ledger: Ledger,
    private readonly activity: Activity,
  ) {}

  beginTurn(): void {
    this.saves.clear();
  }

  /** Returns whether the change concerned this chat. */
  observe(change: Change, by: Claim | "user" | "other"): boolean {
    const { path, before, after } = change;
    try {
      if (typeof by === "object") {
        const miss = this.missOf(change, by);
        if (miss === undefined) return this.recordAgent(change, before as Version, after as Version, by);
        if (miss) this.ledger.miss(path, miss);
      } else if (by === "user" && this.activity.isActive) this.noteSave(change);
      if (after.type !== "uncovered") this.recordOutside(path, after);
    } catch (error) {
      if (typeof by === "object") this.ledger.miss(path, reasonOf(error));
    }
    return this.ledger.records.has(path) || typeof by === "object";
  }

  recordOutside(path: string, version: Version): void {
    const record = this.ledger.records.get(path);
    if (record) this.ledger.set(path, recordContent(record, this.contentOf(version, record), "outside"));
  }

  /** Takes in a change that an interrupted turn had no time to store. */
  recover(change: Change & { before: Version; after: Version }): void {
    try {
      const record = this.ledger.records.get(change.path);
      if (!record || !this.agrees(record, change.after))
        this.recordAgent(change, change.before, change.after, UNACCOUNTED);
    } catch (error) {
      this.ledger.miss(change.path, reasonOf(error));
    }
  }

  /** Whether the record ends in this version. */
  agrees(record: FileRecord, version: Version): boolean {
    return sameContent(currentContent(record), this.contentOf(version, record));
  }

  /** Lifts the doubts that calls reported since have answered. */
  reconsider(): void {
    const { turn } = this.ledger.book;
    for (const [path, record] of this.ledger.records) {
      const doubts = record.doubts.filter(
        (doubt) => doubt.turn !== turn || !this.activity.claim(path, doubt.at).accounted,
      );
      if (doubts.length < record.doubts.length) this.ledger.set(path, { ...record, doubts });
    }
  }

  /** Undefined if the change can be recorded. Otherwise the reason, which is empty if nothing is known to have changed. */
  private missOf({ before, after, since, at }: Change, claim: Claim): string | undefined {
    if (!before || since < this.activity.preparedAt) {
      const inThisTurn = at === undefined ? !!before : at > this.activity.startedAt - CLOCK_TICK_MS;
      return inThisTurn && (before || claim.named) ? "there was no copy from before the change" : "";
    }
    return before.type === "uncovered" ? before.reason : after.type === "uncovered" ? after.reason : undefined;
  }

  private recordAgent({ path, at, newFolder }: Change, before: Version, after: Version, claim: Claim): true {
    const { ledger } = this;
    const { turn } = ledger.book;
    if (claim.accounted) ledger.tidy();
    const whole = ledger.lineCount > MAX_LINES && !ledger.records.has(path);
    let record = ledger.records.get(path) ?? recordOf(whole ? { shape: before, text: "" } : this.contentOf(before));
    const content = whole ? { shape: after, text: "" } : this.contentOf(after, record);
    record = recordContent(record, content, turn);
    if (before.type === "absent") record = { ...record, newFolder };
    if (after.type === "absent") record = { ...record, newFolder: missingFolder(path) };
    if (!claim.accounted) {
      // The first and the latest are enough, however often a file changes.
      const latest = record.doubts.at(-2)?.turn === turn ? -1 : undefined;
      record = { ...record, doubts: [...record.doubts.slice(0, latest), { turn, at }] };
    }
    const save = this.saves.get(path);
    if (save) record = { ...record, overwroteSaveIn: dropsSave(save, content.text) ? turn : undefined };
    ledger.set(path, record);
    return true;
  }

  private noteSave({ path, before, after }: Change): void {
    if (before?.type !== "file" || after.type !== "file") return;
    const record = this.ledger.records.get(path);
    // An undo arrives here too, but the record has it already.
    if (record && this.agrees(record, after)) return;
    const [old, now] = [linesOf(this.contentOf(before).text), linesOf(this.contentOf(after).text)];
    const lines = this.saves.get(path) ?? new Map<string, boolean>();
    for (const line of [...old, ...now].filter((text) => old.has(text) !== now.has(text))) {
      // A line that changes back is as if it had never been touched.
      if (lines.get(line) === old.has(line)) lines.delete(line);
      else lines.set(line, now.has(line));
    }
    this.saves.set(path, lines);
  }

  /** A record that began or stands as a whole file stays so: lines of the user's could not be put back into it. */
  private contentOf(version: Version, record?: FileRecord): Content {
    const shapes = record ? [record.shapes.initial, ...record.shapes.steps.map((step) => step.value)] : [];
    const whole =
      shapes[0]?.type === "file" || shapes.some((old) => old.type === "file" && old.hash === hashIn(version));
    if (version.type !== "file" || whole) return { shape: version, text: "" };
    return contentOf(version, this.store.get(version.hash));
  }
}

const hashIn = (version: Version): string | undefined => (version.type === "file" ? version.hash : undefined);

const linesOf = (text: string): Set<string> => new Set(toLines(text).map(withoutEnding));

function dropsSave(saved: Map<string, boolean>, text: string): boolean {
  const now = linesOf(text);
  return [...saved].some(([line, present]) => now.has(line) !== present);
}
