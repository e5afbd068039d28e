import { MAX_TERMINAL_CHARS, withOutput, type Patch } from "./patches.js";

/** Gathers patches into the fewest that have the same effect: at most one for each entry and terminal. */
export class PatchBatch {
  private readonly patches = new Map<string, Patch>();

  get isEmpty(): boolean {
    return this.patches.size === 0;
  }

  add(patch: Patch): void {
    const key = keyOf(patch);
    this.patches.set(key, merge(this.patches.get(key), patch));
  }

  take(): Patch[] {
    const taken = [...this.patches.values()];
    this.patches.clear();
    return taken;
  }
}

function keyOf(patch: Patch): string {
  if (patch.op === "put") return patch.entry.id;
  if (patch.op === "append") return patch.id;
  return `terminal ${patch.op === "terminal" ? patch.terminal.id : patch.id}`;
}

function merge(earlier: Patch | undefined, later: Patch): Patch {
  if (!earlier || later.op === "put" || later.op === "terminal") return later;
  switch (earlier.op) {
    case "put": {
      const { entry } = earlier;
      return "text" in entry ? { op: "put", entry: { ...entry, text: entry.text + later.text } } : earlier;
    }
    case "append":
      return { ...earlier, text: earlier.text + later.text };
    case "terminal":
      return { op: "terminal", terminal: withOutput(earlier.terminal, later.text) };
    case "output":
      // One character over the cap tells the receiver that output was dropped.
      return { ...earlier, text: (earlier.text + later.text).slice(-MAX_TERMINAL_CHARS - 1) };
  }
}
