import { type ChildProcess, spawn, type SpawnOptions } from "node:child_process";
import { once } from "node:events";
import { type AddressInfo, createServer } from "node:net";
import path from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import type { CodeServer } from "./find.js";

export async function freePort(): Promise<number> {
  const server = createServer().listen(0, "127.0.0.1");
  await once(server, "listening");
  const { port } = server.address() as AddressInfo;
  await once(server.close(), "close");
  return port;
}

/** Starts code-server on loopback. Its own launcher is passed over, since conda-forge's splits arguments at spaces. */
export function spawnCodeServer(editor: CodeServer, port: number, args: string[], options: SpawnOptions): ChildProcess {
  const quiet = ["--disable-telemetry", "--disable-update-check", "--disable-proxy"];
  const entry = path.join(editor.root, "out/node/entry.js");
  return spawn(editor.node, [entry, "--bind-addr", `127.0.0.1:${port}`, ...quiet, ...args], options);
}

export async function untilListening(server: ChildProcess, port: number): Promise<void> {
  while (!(await fetch(`http://127.0.0.1:${port}/healthz`).catch(() => false))) {
    const end = server.exitCode ?? server.signalCode;
    if (end !== null) throw new Error(`code-server ended with ${end} before it listened.`);
    await sleep(100);
  }
}
