/** Runs a task soon after it is asked for, but for at most a fifth of the time. */
export class Throttled {
  private timer: NodeJS.Timeout | undefined;
  private state: "idle" | "running" | "again" | "ended" = "idle";
  private notBefore = 0;

  constructor(
    private readonly delay: number,
    private readonly task: () => unknown,
  ) {}

  request(): void {
    if (this.state === "running") this.state = "again";
    if (this.state !== "idle") return;
    this.timer ??= setTimeout(() => void this.run(), Math.max(this.delay, this.notBefore - performance.now())).unref();
  }

  dispose(): void {
    clearTimeout(this.timer);
    this.state = "ended";
  }

  private async run(): Promise<void> {
    const start = performance.now();
    [this.timer, this.state] = [undefined, "running"];
    try {
      await this.task();
    } finally {
      this.notBefore = performance.now() + Math.min(4 * (performance.now() - start), 3000);
      const state: string = this.state;
      if (state !== "ended") this.state = "idle";
      if (state === "again") this.request();
    }
  }
}
