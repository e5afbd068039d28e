// Follows one chat through its turns: when to look at the disk, and for whom.
import { reasonOf } from "../system/errors.js";
import { pace } from "../system/pace.js";
import { isInside, realLocation, realPath } from "../system/paths.js";
import { Activity, type Call, type Claim } from "./activity.js";
import { HEARTBEAT_MS, type OpenTurn } from "./interruption.js";
import { Ledger } from "./ledger.js";
import type { Change, Follower, Monitor } from "./monitor.js";
import { Recorder } from "./recorder.js";
import { MANY_FILES } from "./stamps.js";
import { Throttled } from "./throttled.js";
import type { Gap } from "./tree.js";

export interface ReviewListener {
  changed(): void;
  warn(title: string, detail?: string): void;
}

/** A call as it was reported: its paths are absolute, but not yet real. */
export interface ReportedCall extends Call {
  reads: string[];
}

const MAX_NAMED = 2000;
const MAX_NEWS = 20;
/** Quicker snapshots show no progress. */
const PATIENCE_MS = 400;

export class Review implements Follower {
  readonly activity = new Activity();
  readonly ledger: Ledger;
  readonly recorder: Recorder;
  /** Rejects if the chat's ledger cannot be used, and then nothing is followed or written. */
  readonly ready: Promise<void>;
  /** What the latest sweep left out. */
  gaps: Gap[] = [];
  /** How many files a snapshot that keeps a prompt waiting has been through. */
  progress: number | undefined;

  /** Paths that the agent has named. They are followed even where the snapshot does not reach. */
  private readonly named = new Set<string>();
  private readonly heard = new Map<string, { call: ReportedCall; first: number; last: number }>();
  private readonly unseen = new Set<string>();
  private skipping = new AbortController();
  private state: "loading" | "open" | "closed" = "loading";
  private heartbeat: NodeJS.Timeout | undefined;
  private saving = Promise.resolve();
  private saveFailed = false;
  private readonly tasks = {
    look: new Throttled(30, () => this.run(() => this.lookAtNamed())),
    sweep: new Throttled(120, () => this.run(() => this.sweep(false))),
    save: new Throttled(200, () => this.save()),
  };

  /** `roots` are real paths. */
  constructor(
    readonly monitor: Monitor,
    chatId: string,
    readonly roots: readonly string[],
    private readonly listener: ReviewListener,
  ) {
    this.ledger = new Ledger(monitor.store, chatId);
    this.recorder = new Recorder(monitor.store, this.ledger, this.activity);
    this.ready = monitor.exclusive(() => this.load());
    this.ready.catch((error) => listener.warn("Changes in this chat cannot be reviewed or undone.", reasonOf(error)));
    void this.run(async () => {
      await this.sweep(true);
      // A large tree's first manifest takes a while, which the first prompt is spared.
      if (monitor.tree.snapshot.changed.size > MANY_FILES) this.quietly(() => monitor.manifests.current());
    });
  }

  /** Resolves to what the agent should be told of the user's undos. */
  async beforePrompt(entryId: string, signal: AbortSignal): Promise<string | undefined> {
    const skip = (): void => this.skipSnapshot();
    signal.addEventListener("abort", skip);
    await this.run(async () => {
      const preparedAt = Date.now();
      this.monitor.tree.snapshot.renewAllowance();
      if (!signal.aborted) await this.sweep(true);
      this.skipping = new AbortController();
      if (signal.aborted) return;
      this.ledger.beginTurn(entryId);
      this.recorder.beginTurn();
      this.activity.begin(preparedAt);
      this.heartbeat ??= setInterval(() => this.tasks.save.request(), HEARTBEAT_MS).unref();
      await this.save();
    });
    signal.removeEventListener("abort", skip);
    if (signal.aborted) return undefined;
    const news = this.ledger.book.news.splice(0).map(({ text }) => text);
    const omitted = news.length > MAX_NEWS ? [`${news.length - MAX_NEWS} earlier undos are not listed.`] : [];
    const closing = "Read these files again before you rely on them.";
    return news.length > 0 ? [...omitted, ...news.slice(-MAX_NEWS), closing].join("\n") : undefined;
  }

  afterTurn(): Promise<void> {
    return this.run(async () => {
      if (!this.activity.inTurn) return;
      clearInterval(this.heartbeat);
      this.heartbeat = undefined;
      await this.sweep(false).finally(() => this.activity.end());
    });
  }

  skipSnapshot(): void {
    this.skipping.abort();
  }

  /** On the stream's path, so it only takes a note. */
  called(call: ReportedCall): void {
    const now = Date.now();
    this.heard.set(call.id, { call, first: this.heard.get(call.id)?.first ?? now, last: now });
    this.tasks.look.request();
    if (call.isCommand && call.finished) this.sweepSoon();
  }

  commandRunning(exited: Promise<unknown>): void {
    const ended = this.activity.terminalStarted();
    void Promise.allSettled([exited])
      .then(ended)
      .then(() => this.sweepSoon());
  }

  clientWrite(file: string, write: () => Promise<void>): Promise<void> {
    const { monitor } = this;
    const [path, now] = [realPath(file), Date.now()];
    const look = (by?: Review): Promise<void> => monitor.look([path], by).catch((error) => this.failed(error));
    monitor.writing.add(path);
    return monitor.exclusive(async () => {
      try {
        if (this.state !== "open") return await write();
        this.name(path);
        this.activity.update({ id: `write ${path}`, isCommand: false, finished: true, paths: [path] }, now, now);
        await look();
        await write().finally(() => look(this));
      } finally {
        monitor.writing.delete(path);
        await monitor.editor.merge(path);
      }
    });
  }

  /** Queues work on the ledger. A failure is shown, and never holds up the chat. */
  async run(task: () => Promise<void>): Promise<void> {
    try {
      await this.monitor.exclusive(async () => (this.state === "open" ? task() : undefined));
    } catch (error) {
      this.failed(error);
    }
    this.changed();
  }

  /** The user has renamed a file or folder in the editor. */
  move(from: string, to: string): void {
    for (const [path, record] of [...this.ledger.records].filter(([file]) => isInside(from, file))) {
      this.ledger.set(path, undefined);
      this.ledger.set(to + path.slice(from.length), { ...record, newFolder: undefined });
    }
  }

  async sweep(extend: boolean): Promise<void> {
    this.catchUp();
    this.unseen.clear();
    const patientUntil = Date.now() + PATIENCE_MS;
    const progress = (files: number): void => {
      if (Date.now() < patientUntil) return;
      this.progress = files;
      this.listener.changed();
    };
    const paths = [...this.named, ...this.ledger.records.keys()];
    const options = extend ? { extend, signal: this.skipping.signal, progress } : { extend };
    this.gaps = await this.monitor.sweep(this.roots, paths, options).finally(() => (this.progress = undefined));
    if (extend || !this.activity.isActive) return;
    for (const gap of this.gaps) if (gap.changed) this.ledger.miss(gap.path, gap.reason);
  }

  /** Writes what is left, at once, since the host may be about to end. */
  dispose(): void {
    this.skipSnapshot();
    for (const task of Object.values(this.tasks)) task.dispose();
    this.monitor.followers.delete(this);
    clearInterval(this.heartbeat);
    if (this.state === "open") this.quietly(() => Array.from(this.storing()));
    this.state = "closed";
  }

  catchUp(): void {
    if (this.heard.size === 0) return;
    // A run of calls names the same few files again and again.
    const named = new Set([...this.heard.values()].flatMap(({ call }) => call.paths));
    const real = new Map([...named].map((path) => [path, [realPath(path), realLocation(path)]]));
    for (const { call, first, last } of this.heard.values()) {
      const paths = [...new Set(call.paths.flatMap((path) => real.get(path)!))];
      // An agent reads before it edits, which is the chance to copy a file in an ignored folder.
      const reads = call.reads.map(realPath).filter((path) => this.reaches(path) && !this.monitor.tree.covers(path));
      for (const path of [...paths, ...reads]) this.name(path);
      this.activity.update({ ...call, paths }, first, last);
    }
    this.heard.clear();
    this.recorder.reconsider();
  }

  hasRecord(path: string): boolean {
    return this.ledger.records.has(path);
  }

  reaches(path: string): boolean {
    return this.named.has(path) || this.roots.some((root) => isInside(root, path));
  }

  observe(change: Change, by: Claim | "user" | "other"): void {
    const had = this.hasRecord(change.path);
    if (this.recorder.observe(change, by) || had) this.changed();
    else if (this.activity.inTurn) this.tasks.save.request();
  }

  sweepSoon(): void {
    this.tasks.sweep.request();
  }

  private async load(): Promise<void> {
    const damaged = await this.ledger.load();
    if (damaged > 0) this.listener.warn("Part of this chat's review was damaged and is left out. No file was changed.");
    if (this.state === "closed") return;
    await this.monitor.look(this.ledger.records.keys());
    if (this.ledger.openTurn) await this.recover(this.ledger.openTurn);
    for (const path of this.ledger.records.keys()) {
      await pace();
      const after = this.monitor.tree.entryAt(path)?.state;
      if (after) this.recorder.observe({ path, before: undefined, after, since: 0 }, "other");
    }
    if (this.state !== "loading") return;
    this.state = "open";
    this.monitor.followers.add(this);
    this.changed();
  }

  private async recover(turn: OpenTurn): Promise<void> {
    try {
      await this.sweep(true);
      for (const change of this.monitor.manifests.changesSince(turn, this.roots)) {
        await pace();
        this.recorder.recover(change);
      }
      this.skipping.signal.throwIfAborted();
    } catch {
      this.listener.warn("The last turn was interrupted, so some of its changes may be missing from the review.");
    }
  }

  /** For what the next save repeats and reports, or what fails when the chat is gone. */
  private quietly(work: () => unknown): void {
    try {
      work();
    } catch {}
  }

  private name(path: string): void {
    this.named.delete(path);
    this.named.add(path);
    this.unseen.add(path);
    if (this.named.size > MAX_NAMED) this.named.delete(this.named.values().next().value!);
  }

  private async lookAtNamed(): Promise<void> {
    this.catchUp();
    const paths = [...this.unseen];
    this.unseen.clear();
    await this.monitor.look(paths);
  }

  private failed(error: unknown): void {
    this.listener.warn("Some changes may be missing from the review.", reasonOf(error));
  }

  private changed(): void {
    this.tasks.save.request();
    this.listener.changed();
  }

  private *storing(): Generator<void> {
    const { inTurn, startedAt } = this.activity;
    const uncovered = this.gaps.filter((gap) => gap.isFolder).map((gap) => gap.path);
    const turn = inTurn
      ? { ...this.monitor.manifests.current(), uncovered, startedAt, aliveAt: Date.now() }
      : undefined;
    yield* this.ledger.save();
    this.ledger.saveOpenTurn(turn);
  }

  private save(): Promise<void> {
    return (this.saving = this.saving.then(async () => {
      try {
        const steps = this.storing();
        while (this.state === "open" && !steps.next().done) await pace();
        this.saveFailed = false;
      } catch (error) {
        const title = "The review could not be stored, and will not survive a reload.";
        if (!this.saveFailed) this.listener.warn(title, reasonOf(error));
        this.saveFailed = true;
      }
    }));
  }
}
