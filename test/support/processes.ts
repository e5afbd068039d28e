import { execFileSync, spawnSync } from "node:child_process";
import fs from "node:fs";

export interface ProcessInfo {
  pid: number;
  parent: number;
  command: string;
}

function readProcess(pid: number): ProcessInfo[] {
  try {
    const stat = fs.readFileSync(`/proc/${pid}/stat`, "utf8");
    const [state, parent] = stat.slice(stat.lastIndexOf(")") + 2).split(" ");
    const command = fs.readFileSync(`/proc/${pid}/cmdline`, "utf8").replaceAll("\0", " ");
    return state === "Z" ? [] : [{ pid, parent: Number(parent), command }];
  } catch {
    return [];
  }
}

function allProcesses(): ProcessInfo[] {
  if (process.platform === "linux") return fs.readdirSync("/proc").map(Number).filter(Boolean).flatMap(readProcess);
  const table = execFileSync("ps", ["-axo", "pid=,ppid=,command="], { encoding: "utf8" });
  return [...table.matchAll(/^ *(\d+) +(\d+) (.*)$/gm)].map(([, pid, parent, command]) => ({
    pid: Number(pid),
    parent: Number(parent),
    command: command ?? "",
  }));
}

/** A zombie, which a container without an init process keeps for ever, does not count. */
export function alive(pid: number): boolean {
  if (process.platform === "linux") return readProcess(pid).length > 0;
  try {
    return process.kill(pid, 0);
  } catch {
    return false;
  }
}

export function descendants(pid: number, all = allProcesses()): ProcessInfo[] {
  return all.filter(({ parent }) => parent === pid).flatMap((child) => [child, ...descendants(child.pid, all)]);
}

export function kill(pid: number): void {
  try {
    process.kill(pid, "SIGKILL");
  } catch {
    // It has ended already.
  }
}

/** Ends a process that a test started, with descendants that have left its process group. */
export function killWithDescendants(pid: number): void {
  if (process.platform === "win32") spawnSync("taskkill", ["/pid", String(pid), "/t", "/f"]);
  else [pid, ...descendants(pid).map((each) => each.pid)].forEach(kill);
}
