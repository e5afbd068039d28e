import { chat } from "./store.js";

export const baseName = (path: string): string => path.split(/[/\\]/).findLast(Boolean) ?? path;

/** Relative to the working folder where it lies inside, and whole where it does not. */
export function shortPath(path: string): string {
  const cwd = chat.cwd.value;
  return cwd && path.startsWith(cwd) && /[/\\]/.test(path[cwd.length] ?? "") ? path.slice(cwd.length + 1) : path;
}
