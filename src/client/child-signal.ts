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
