import type { Entry, Terminal } from "./entries.js";

/** How a copy of a thread, in a view or on disk, follows the original. */
export type Patch =
  /** Replaces the entry with this id, or adds it at the end. */
  | { op: "put"; entry: Entry }
  /** Adds to the `text` of an entry. */
  | { op: "append"; id: string; text: string }
  /** Replaces the terminal with this id, or adds it. */
  | { op: "terminal"; terminal: Terminal }
  /** Adds to the `output` of a terminal; apply it with `withOutput`. */
  | { op: "output"; id: string; text: string };

export const MAX_TERMINAL_CHARS = 100_000;

export function withOutput(terminal: Terminal, text: string): Terminal {
  const output = terminal.output + text;
  if (output.length <= MAX_TERMINAL_CHARS) return { ...terminal, output };
  const tail = output.slice(-MAX_TERMINAL_CHARS);
  return { ...terminal, output: tail.replace(/^[\udc00-\udfff]/, ""), truncated: true };
}
