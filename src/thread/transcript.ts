import { Emitter } from "./emitter.js";
import type { Entry, Terminal } from "./entries.js";
import { withOutput, type Patch } from "./patches.js";

/** Entries and terminals that change only by patches, whether those come from the reducer or from a store. */
export class Transcript {
  private readonly list: Entry[] = [];
  private readonly positions = new Map<string, number>();
  private readonly terminalsById = new Map<string, Terminal>();
  private readonly patches = new Emitter<Patch>();
  private chars = 0;
  readonly onPatch = this.patches.on;

  get entries(): readonly Entry[] {
    return this.list;
  }

  get terminals(): ReadonlyMap<string, Terminal> {
    return this.terminalsById;
  }

  /** About how many characters it holds. */
  get size(): number {
    return this.chars;
  }

  entry(id: string | undefined): Entry | undefined {
    return id === undefined ? undefined : this.list[this.positions.get(id) ?? this.list.length];
  }

  positionOf(id: string): number | undefined {
    return this.positions.get(id);
  }

  /** The patches that rebuild it from nothing. */
  toPatches(): Patch[] {
    return [
      ...this.list.map((entry): Patch => ({ op: "put", entry })),
      ...[...this.terminalsById.values()].map((terminal): Patch => ({ op: "terminal", terminal })),
    ];
  }

  patch(patch: Patch): void {
    if (patch.op === "put") this.put(patch.entry);
    else if (patch.op === "terminal") this.putTerminal(patch.terminal);
    else if (patch.op === "append") {
      const entry = this.entry(patch.id);
      if (!entry || !("text" in entry)) return;
      this.put({ ...entry, text: entry.text + patch.text });
    } else {
      const terminal = this.terminalsById.get(patch.id);
      if (!terminal) return;
      this.putTerminal(withOutput(terminal, patch.text));
    }
    this.patches.emit(patch);
  }

  private put(entry: Entry): void {
    const position = this.positions.get(entry.id) ?? this.list.length;
    this.chars += sizeOf(entry) - sizeOf(this.list[position]);
    this.positions.set(entry.id, position);
    this.list[position] = entry;
  }

  private putTerminal(terminal: Terminal): void {
    this.chars += sizeOf(terminal) - sizeOf(this.terminalsById.get(terminal.id));
    this.terminalsById.set(terminal.id, terminal);
  }
}

const CHARS_PER_OBJECT = 64;

export function sizeOf(value: unknown): number {
  if (typeof value === "string") return value.length;
  if (typeof value !== "object" || value === null) return 0;
  let size = CHARS_PER_OBJECT;
  for (const key in value) size += sizeOf((value as Record<string, unknown>)[key]);
  return size;
}
