import type { SendRequestOptions } from "@agentclientprotocol/sdk/unstable";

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

/** A lifetime inside another: it ends when aborted, or with its parent. */
export function nested(parent: AbortSignal): AbortController {
  const controller = new AbortController();
  const forget = onAbort(parent, () => controller.abort(parent.reason));
  onAbort(controller.signal, forget);
  return controller;
}

/** Options for a request that is withdrawn, and no longer awaited, when the signal aborts. */
export function withdrawnOn(signal: AbortSignal): SendRequestOptions {
  return { cancellationSignal: signal, stopWaitingOnCancel: true };
}
