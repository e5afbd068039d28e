import type { ChildProcessWithoutNullStreams } from "node:child_process";
import spawn from "cross-spawn";

export interface TreeOptions {
  cwd: string;
  env: NodeJS.ProcessEnv;
}

/** Starts a program so that `killTree` can end it with all its descendants. Windows `.cmd` shims work. */
export function spawnTree(
  command: string,
  args: readonly string[],
  options: TreeOptions,
): ChildProcessWithoutNullStreams {
  const detached = process.platform !== "win32";
  return spawn(command, args, { ...options, detached, windowsHide: true }) as ChildProcessWithoutNullStreams;
}

/** Resolves once the tree has been signalled for the last time. */
export async function killTree(child: ChildProcessWithoutNullStreams): Promise<void> {
  try {
    if (child.pid) process.kill(-child.pid, "SIGKILL");
  } catch {
    // It has ended already.
  }
}
