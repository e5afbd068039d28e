// What a suite is given. A suite is a file `<name>.bench.ts` whose default export takes a `Bench`.
import type { Random } from "../support/random.js";

export interface Row {
  name: string;
  value: number;
  /** Milliseconds unless named. */
  unit?: string;
  /** What the figure is held against, measured in the same run. */
  baseline?: { name: string; value: number };
  /** At most `ratio` times the baseline, at most `within` above it, or below `under`. */
  target?: { ratio: number } | { within: number } | { under: number };
}

export interface Bench {
  samples: number;
  /** Multiplies the size of every input. */
  scale: number;
  seed: number;
  random: Random;
  /** `count` times the scale, and at least 1. */
  scaled(count: number): number;
  /** Whether `--only` includes this part of the suite. */
  wants(part: string): boolean;
  /** The median of `samples` calls. */
  median(sample: (index: number) => number | Promise<number>): Promise<number>;
  report(row: Row): void;
}

/** The milliseconds that `work` takes. */
export async function timed(work: () => unknown): Promise<number> {
  const start = performance.now();
  await work();
  return performance.now() - start;
}

export const quantile = (values: number[], q: number): number =>
  values.toSorted((a, b) => a - b)[Math.round((values.length - 1) * q)] ?? NaN;

export async function medianOf(count: number, sample: (index: number) => number | Promise<number>): Promise<number> {
  const values: number[] = [];
  for (let index = 0; index < count; index++) values.push(await sample(index));
  return quantile(values, 0.5);
}
