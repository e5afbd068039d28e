// What a chat's agent is doing, by its own account. That decides whose a change is, never what the change is.

export interface Call {
  id: string;
  /** It can change files that it does not name. */
  isCommand: boolean;
  finished: boolean;
  /** It was cancelled, which does not always end its process. */
  mayLinger?: boolean;
  /** Real paths of the files that it changes. */
  paths: string[];
}

/** The lowest distance has the best claim. */
export interface Claim {
  accounted: boolean;
  named: boolean;
  distance: number;
}

export const UNACCOUNTED: Claim = { accounted: false, named: false, distance: Number.MAX_SAFE_INTEGER };

/** File dates come from a coarser clock than the host's. */
export const CLOCK_TICK_MS = 20;
/** Agents report a call a little before or after its effect. */
const SLACK_MS = 2000;
/** How long a command that its turn left unfinished is assumed to go on. */
const LINGER_MS = 30_000;

export class Activity {
  /** When the snapshot before the latest prompt began. What was last seen earlier has no baseline. */
  preparedAt = Infinity;
  startedAt = Infinity;
  inTurn = false;
  private endedAt = -Infinity;
  private readonly calls = new Map<string, Call & { start: number; end: number }>();
  private terminals = 0;

  begin(preparedAt: number): void {
    this.calls.clear();
    [this.preparedAt, this.startedAt, this.inTurn] = [preparedAt, Date.now(), true];
  }

  end(): void {
    [this.endedAt, this.inTurn] = [Date.now(), false];
  }

  /** `first` and `last` are when this call was first and last heard of since the previous update. */
  update(call: Call, first: number, last: number): void {
    const start = this.calls.get(call.id)?.start ?? first;
    this.calls.set(call.id, { ...call, start, end: call.finished ? last : Infinity });
  }

  /** Counts a command that Gangway runs for the agent. Returns the way to say that it has ended. */
  terminalStarted(): () => void {
    const call = { id: `terminal ${performance.now()}`, isCommand: true, finished: false, paths: [] };
    const start = Date.now();
    this.update(call, start, start);
    this.terminals++;
    return () => {
      this.update({ ...call, finished: true }, start, Date.now());
      this.terminals--;
    };
  }

  /** Whether the agent can be changing files. At rest, every change is someone else's. */
  get isActive(): boolean {
    if (this.startedAt === Infinity) return false;
    if (this.inTurn || this.terminals > 0) return true;
    const now = Date.now();
    for (const { start, end, mayLinger, isCommand } of this.calls.values()) {
      const open = (end === Infinity && (isCommand || start > this.endedAt)) || (mayLinger && isCommand);
      if (open && now < Math.max(start, this.endedAt) + LINGER_MS) return true;
      if (end > this.endedAt && end <= now && now < end + SLACK_MS) return true;
    }
    return false;
  }

  /** `at` is when the file changed. A deletion leaves no date. */
  claim(path: string, at: number | undefined): Claim {
    let best = UNACCOUNTED;
    for (const { start, end, paths, isCommand } of this.calls.values()) {
      const named = paths.includes(path);
      if (!named && !isCommand) continue;
      const time = at ?? Date.now();
      const apart = Math.max(0, start - time, time - end);
      // A command that runs on between turns, such as a server, is no proof: the user works then too.
      const accounted =
        named || (at === undefined ? this.inTurn : apart <= SLACK_MS && (this.inTurn || end < Infinity));
      const distance = apart + (named ? 0 : SLACK_MS);
      if (accounted && distance < best.distance) best = { accounted, named, distance };
    }
    return best;
  }
}
