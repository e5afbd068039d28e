import type { SpawnOptions } from "node:child_process";
import { once } from "node:events";
import spawn from "cross-spawn";

/** Runs a program to its end with its output shown, and throws if it fails. */
export async function run(command: string, args: readonly string[], options: SpawnOptions = {}): Promise<void> {
  const [code, signal] = await once(spawn(command, args, { stdio: "inherit", ...options }), "exit");
  if (code !== 0) throw new Error(`${[command, ...args].join(" ")} ended with ${code ?? signal}.`);
}
