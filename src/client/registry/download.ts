const SILENCE_MS = 30_000;

export interface Transfer {
  maxBytes: number;
  signal?: AbortSignal;
  /** The content is checked against a checksum, so plain HTTP cannot alter it unseen. */
  verified?: boolean;
  onBytes?(received: number, total: number | undefined): void;
}

export function megabytes(bytes: number): string {
  return `${(bytes / 2 ** 20).toFixed(bytes < 10 * 2 ** 20 ? 1 : 0)} MB`;
}

/** What is downloaded gets run, so nobody on the way may be able to change it. */
export function isTamperProof(address: string, verified = false): boolean {
  if (!URL.canParse(address)) return false;
  const { protocol, hostname } = new URL(address);
  const local = /^(localhost|127(\.\d+){3}|\[::1\])$/.test(hostname);
  return protocol === "https:" || (protocol === "http:" && (local || verified));
}

/** Yields the body at `address`. A failure names the address and the cause. */
export async function* download(address: string, transfer: Transfer): AsyncGenerator<Uint8Array> {
  const { maxBytes, signal, verified } = transfer;
  const stop = new AbortController();
  const silence = setTimeout(() => stop.abort(new Error("the server stopped answering")), SILENCE_MS);
  try {
    if (!isTamperProof(address, verified)) throw new Error("it is not an https address");
    const response = await fetch(address, { signal: AbortSignal.any(signal ? [signal, stop.signal] : [stop.signal]) });
    if (!isTamperProof(response.url, verified)) throw new Error("it redirects to an address that is not https");
    if (!response.ok || !response.body) throw new Error(`the server answered ${response.status}`);
    const total = Number(response.headers.get("content-length")) || undefined;
    let received = 0;
    for await (const chunk of response.body as AsyncIterable<Uint8Array>) {
      received += chunk.length;
      if (Math.max(received, total ?? 0) > maxBytes) throw new Error(`it is larger than ${megabytes(maxBytes)}`);
      silence.refresh();
      transfer.onBytes?.(received, total);
      yield chunk;
    }
  } catch (error) {
    signal?.throwIfAborted();
    // `fetch` says only "fetch failed", and keeps the reason in `cause`.
    const { message, code } = ((error as Error).cause ?? error) as NodeJS.ErrnoException;
    throw new Error(`${address} could not be downloaded: ${message || code}.`);
  } finally {
    clearTimeout(silence);
    stop.abort();
  }
}
