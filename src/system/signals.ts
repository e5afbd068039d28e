// Lifetimes as abort signals.

/** Calls `listener` when the signal aborts, or at once if it has. Returns the way to stop waiting. */
export function onAbort(signal: AbortSignal, listener: () => void): () => void {
  if (signal.aborted) listener();
  else signal.addEventListener("abort", listener, { once: true });
  return () => signal.removeEventListener("abort", listener);
}

/** Stops waiting, with the signal's reason, when it aborts. The work itself goes on. */
export function unlessAborted<T>(work: Promise<T>, signal: AbortSignal): Promise<T> {
  return new Promise((resolve, reject) => {
    const forget = onAbort(signal, () => reject(signal.reason));
    void work.then(resolve, reject).finally(forget);
  });
}

export interface ChildSignal {
  readonly signal: AbortSignal;
  readonly abort: (reason?: unknown) => void;
  /** Stops following the parents, without aborting. */
  readonly release: () => void;
}

/**
 * A signal for one piece of work, which aborts with any of its parents. Node never frees one from `AbortSignal.any`
 * that still has a listener, and libraries leave theirs behind.
 */
export function childSignal(...parents: (AbortSignal | undefined)[]): ChildSignal {
  const controller = new AbortController();
  const follow = (): void => abort(parents.find((parent) => parent?.aborted)?.reason);
  const release = (): void => parents.forEach((parent) => parent?.removeEventListener("abort", follow));
  const abort = (reason?: unknown): void => {
    release();
    controller.abort(reason);
  };
  for (const parent of parents) parent?.addEventListener("abort", follow);
  if (parents.some((parent) => parent?.aborted)) follow();
  return { signal: controller.signal, abort, release };
}
