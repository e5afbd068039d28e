import { timingSafeEqual } from "node:crypto";
import { once } from "node:events";
import type { IncomingMessage, Server } from "node:http";
import type { AddressInfo } from "node:net";

/** Listens on loopback until `signal` aborts, and resolves to the port. */
export async function listen(server: Server, port: number, signal: AbortSignal): Promise<number> {
  await once(server.listen(port, "127.0.0.1"), "listening");
  const close = (): void => {
    server.close();
    server.closeAllConnections();
  };
  if (signal.aborted) close();
  signal.throwIfAborted();
  signal.addEventListener("abort", close, { once: true });
  return (server.address() as AddressInfo).port;
}

/** A web page can reach loopback, but not without naming itself in one of these headers. */
export function isForeign({ headers, socket }: IncomingMessage, alias?: string): boolean {
  const hosts = [`127.0.0.1:${socket.localPort}`, `localhost:${socket.localPort}`, ...(alias ? [alias] : [])];
  const originIsOurs = headers.origin === undefined || hosts.some((host) => headers.origin === `http://${host}`);
  return !hosts.includes(headers.host ?? "") || !originIsOurs;
}

export function isSecret(given: string | null | undefined, secret: string): boolean {
  const [a, b] = [Buffer.from(given ?? ""), Buffer.from(secret)];
  return a.length === b.length && timingSafeEqual(a, b);
}
