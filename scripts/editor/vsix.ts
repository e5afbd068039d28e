import { existsSync, readdirSync, statSync } from "node:fs";
import path from "node:path";
import { fileURLToPath } from "node:url";
import { run } from "./run.js";

export const REPOSITORY = fileURLToPath(new URL("../..", import.meta.url));
export const VSIX = path.join(REPOSITORY, "gangway.vsix");

const SOURCES = ["src", "webview", "media", "scripts", "package.json", "package-lock.json", ".vscodeignore"];

function lastChange(file: string): number {
  const stats = statSync(file);
  const inside = stats.isDirectory() ? readdirSync(file).map((name) => lastChange(path.join(file, name))) : [];
  return Math.max(stats.mtimeMs, ...inside);
}

/** Builds `dist` and the VSIX, unless they are newer than every source. `library` adds the two library entry points. */
export async function packageIfStale({ library = false } = {}): Promise<void> {
  const changed = Math.max(...SOURCES.map((source) => lastChange(path.join(REPOSITORY, source))));
  const outputs = [VSIX, path.join(REPOSITORY, "dist", library ? "client.js" : "extension.cjs")];
  if (outputs.every((output) => existsSync(output) && statSync(output).mtimeMs > changed)) return;
  const args = ["--import", "tsx", "scripts/package.ts", ...(library ? ["--library"] : [])];
  await run(process.execPath, args, { cwd: REPOSITORY, stdio: ["ignore", "ignore", "inherit"] });
}
