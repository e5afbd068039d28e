// One chat's records, checkpoints and undos, and their place in the store.
import { pace } from "../system/pace.js";
import type { Shape } from "./content.js";
import { decideRecord, hasHistory, pendingOf, type FileRecord } from "./file-record.js";
import type { OpenTurn } from "./interruption.js";
import { hashOf, NewerFormatError, type Referrer, type Store } from "./store.js";

const MAX_CHECKPOINTS = 100;
const MAX_MISSED = 500;

export interface Undo {
  id: number;
  label: string;
  turn: number;
  paths: string[];
}

interface Book {
  turn: number;
  undoCount: number;
  checkpoints: { entryId: string; turn: number }[];
  /** What can be redone, the latest last. */
  undos: Undo[];
  /** Changes that cannot be undone. Those from before `reviewedFrom` matter only to a rewind. */
  missed: { path: string; reason: string; turn: number }[];
  reviewedFrom: number;
  /** What the next prompt tells the agent. */
  news: { undoId: number; text: string }[];
}

export class Ledger {
  book: Book = { turn: 0, undoCount: 0, checkpoints: [], undos: [], missed: [], reviewedFrom: 0, news: [] };
  readonly records = new Map<string, FileRecord>();
  /** The lines of all records. */
  lineCount = 0;
  private readonly unsaved = new Set<string>();
  private savedBook = JSON.stringify(this.book);
  /** Stored while a turn runs. After `load`, that turn was interrupted. */
  openTurn: OpenTurn | undefined;
  private tidiedIn = 0;
  private readonly folder: string;

  constructor(
    private readonly store: Store,
    chatId: string,
  ) {
    this.folder = Ledger.folderOf(chatId);
  }

  static folderOf(chatId: string): string {
    return `chats/${chatId}`;
  }

  /** Returns how many documents were damaged. Throws, having changed nothing, on a newer format. */
  async load(): Promise<number> {
    let damaged = 0;
    const read = <Document>(name: string): Document | undefined => {
      try {
        return this.store.read<Document>(`${this.folder}/${name}`);
      } catch (error) {
        if (error instanceof NewerFormatError) throw error;
        damaged++;
        return undefined;
      }
    };
    this.book = read<{ book: Book }>("chat.json")?.book ?? this.book;
    this.savedBook = JSON.stringify(this.book);
    this.openTurn = read<OpenTurn>("turn.json");
    this.store.touch(`${this.folder}/chat.json`);
    for (const name of this.store.list(`${this.folder}/files`)) {
      await pace();
      const stored = name.endsWith(".json") ? read<{ path: string; record: FileRecord }>(`files/${name}`) : undefined;
      if (stored) this.set(stored.path, stored.record);
      else this.store.remove(`${this.folder}/files/${name}`);
    }
    this.unsaved.clear();
    return damaged;
  }

  set(path: string, record: FileRecord | undefined): void {
    const [old, next] = [this.records.get(path), record && hasHistory(record) ? record : undefined];
    if (old === next) return;
    this.lineCount += (next?.weave.length ?? 0) - (old?.weave.length ?? 0);
    if (next) this.records.set(path, next);
    else this.records.delete(path);
    this.unsaved.add(path);
  }

  /** A message that is sent again keeps its first checkpoint. */
  beginTurn(entryId: string): void {
    const { checkpoints } = this.book;
    const turn = ++this.book.turn;
    if (![...this.records.values()].some(pendingOf)) this.book.reviewedFrom = turn;
    if (!checkpoints.some((checkpoint) => checkpoint.entryId === entryId)) checkpoints.push({ entryId, turn });
    this.book.checkpoints = checkpoints.slice(-MAX_CHECKPOINTS);
  }

  miss(path: string, reason: string): void {
    const others = this.book.missed.filter((miss) => miss.path !== path);
    this.book.missed = [...others.slice(1 - MAX_MISSED), { path, reason, turn: this.book.turn }];
  }

  missedSince(turn = this.book.reviewedFrom): Book["missed"] {
    return this.book.missed.filter((miss) => miss.turn >= turn);
  }

  /** Once the agent builds on what an earlier turn's undo left, that undo is final. */
  tidy(): void {
    const { turn, undos, checkpoints } = this.book;
    if (this.tidiedIn === turn || undos.at(-1)?.turn === turn) return;
    [this.tidiedIn, this.book.undos] = [turn, []];
    const before = checkpoints[0]?.turn ?? turn;
    for (const [path, record] of this.records) this.set(path, decideRecord(record, { type: "forget", before }));
  }

  /** Comes after `save`: what the manifest shows must be in the stored records. */
  saveOpenTurn(turn: OpenTurn | undefined): void {
    if (turn) this.store.write(`${this.folder}/turn.json`, turn);
    else if (this.openTurn) this.store.remove(`${this.folder}/turn.json`);
    this.openTurn = turn;
  }

  /** Writes one document at each step, so that the caller can choose when to pause. */
  *save(): Generator<void> {
    const book = JSON.stringify(this.book);
    if (book === this.savedBook && this.unsaved.size === 0) return;
    const shapes = [...this.records.values()].flatMap(({ shapes: { initial, steps } }): Shape[] => [
      initial,
      ...steps.map((step) => step.value),
    ]);
    const referrer: Referrer = { hashes: shapes.flatMap((shape) => (shape.type === "file" ? shape.hash : [])) };
    this.store.write(`${this.folder}/chat.json`, { ...referrer, book: this.book });
    this.savedBook = book;
    for (const path of this.unsaved) {
      const [name, record] = [`${this.folder}/files/${hashOf(path)}.json`, this.records.get(path)];
      if (record) this.store.write(name, { path, record });
      else this.store.remove(name);
      this.unsaved.delete(path);
      yield;
    }
  }
}
