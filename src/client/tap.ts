/** `in` and `out` are the agent's stdout and stdin; `life` tells of its start and end. */
export type Channel = "in" | "out" | "stderr" | "life";

/** One line, raw and unchecked: whoever reads the tap pays for parsing it. */
export interface TapLine {
  /** Counts from 0 and goes on when old lines are dropped. */
  seq: number;
  /** Milliseconds since the epoch. */
  at: number;
  channel: Channel;
  text: string;
}

export const MAX_TAP_LINES = 200_000;
export const MAX_TAP_CHARS = 32 * 1024 * 1024;
/** The handshake explains all that follows, so the first lines are never dropped. */
const HEAD_LINES = 32;

/** Everything that passed between Gangway and one agent process, from its first byte, within caps. */
export class WireTap {
  private kept: TapLine[] = [];
  private chars = 0;
  private next = 0;
  private readonly listeners = new Set<(line: TapLine) => void>();

  /** In order. A gap in `seq` marks dropped lines. */
  get lines(): readonly TapLine[] {
    return this.kept;
  }

  /** Returns the way to stop listening. */
  onLine(listener: (line: TapLine) => void): () => void {
    this.listeners.add(listener);
    return () => this.listeners.delete(listener);
  }

  record(channel: Channel, text: string): TapLine {
    const line = { seq: this.next++, at: Date.now(), channel, text };
    this.kept.push(line);
    if (line.seq >= HEAD_LINES) this.chars += text.length;
    if (this.kept.length > MAX_TAP_LINES || this.chars > MAX_TAP_CHARS) this.dropOldest();
    for (const listener of this.listeners) listener(line);
    return line;
  }

  /** Drops a quarter at once, which keeps recording linear. */
  private dropOldest(): void {
    let end = HEAD_LINES;
    while (this.kept.length - end > MAX_TAP_LINES * 0.75 || this.chars > MAX_TAP_CHARS * 0.75) {
      this.chars -= this.kept[end++]?.text.length ?? this.chars;
    }
    this.kept = this.kept.slice(0, HEAD_LINES).concat(this.kept.slice(end));
  }
}
