// File work is synchronous, which is several times faster than Node's thread pool, and is cut into slices instead.
import { setImmediate } from "node:timers/promises";

const SLICE_MS = 8;
let sliceEnd = 0;

export const sliceIsOver = (): boolean => performance.now() > sliceEnd;

/** Lets the process do its other work, if this has run for a while. */
export async function pace(): Promise<void> {
  if (!sliceIsOver()) return;
  await setImmediate();
  sliceEnd = performance.now() + SLICE_MS;
}
