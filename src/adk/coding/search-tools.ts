import { readdir, readFile, stat } from "node:fs/promises";
import { basename, dirname, join, relative, sep } from "node:path";
import type { BaseTool } from "@google/adk";
import ignore, { type Ignore } from "ignore";
import picomatch from "picomatch";
import * as z from "zod";
import { withinTime } from "../../client/time-limit.js";
import { defineTool, MAX_RESULT_CHARS } from "./tool.js";
import { contains, MAX_FILE_BYTES, shortPath, type Workspace } from "./workspace.js";

const MAX_ENTRIES = 500;
const MAX_MATCHES = 200;
const MAX_LINE_CHARS = 300;
const SEARCH_MS = 30_000;
const MATCH_MS = 2000;
const FILES_AT_ONCE = 32;
const ALWAYS_SKIPPED = new Set([".git", "node_modules"]);

const folder = z.string().optional().describe("By default, the working folder.");

export function searchTools(workspace: Workspace): BaseTool[] {
  const { cwd } = workspace.session;
  return [
    defineTool(
      "list_directory",
      "Lists one folder. The names of folders end in a slash.",
      { path: folder },
      async (args) => {
        const entries = await readdir(workspace.confine(args.path ?? "."), { withFileTypes: true });
        return bounded(
          entries.map((entry) => entry.name + (entry.isDirectory() ? "/" : "")).sort(),
          MAX_ENTRIES,
          "The folder is empty.",
        );
      },
    ),
    defineTool(
      "glob",
      "Finds files by a pattern such as src/**/*.ts. One without a slash matches names at any depth. Skips what git ignores.",
      { pattern: z.string().min(1), path: folder },
      async (args) => {
        const found: string[] = [];
        for await (const files of search(workspace, args.path, args.pattern)) {
          if (found.push(...files.map((file) => shortPath(cwd, file))) > MAX_ENTRIES) break;
        }
        return bounded(found, MAX_ENTRIES, "No file matches.");
      },
    ),
    defineTool(
      "grep",
      "Searches saved files for lines that match a JavaScript regular expression, and returns path:line:text. Skips what git ignores.",
      {
        pattern: z.string().min(1),
        path: z.string().optional().describe("A folder or a file. By default, the working folder."),
        glob: z.string().optional().describe("Only files that match, such as *.py."),
        ignore_case: z.boolean().optional(),
      },
      async (args) => {
        const pattern = new RegExp(args.pattern, args.ignore_case ? "i" : "");
        const found: string[] = [];
        for await (const files of search(workspace, args.path, args.glob)) {
          const texts = await Promise.all(files.map(readSearchable));
          for (const [file, line, text] of matching(() => matchLines(pattern, texts))) {
            found.push(`${shortPath(cwd, files[file] ?? "")}:${line}:${text}`);
          }
          if (found.length > MAX_MATCHES) break;
        }
        return bounded(found, MAX_MATCHES, "No line matches.");
      },
    ),
  ];
}

function bounded(lines: string[], limit: number, none: string): string {
  let size = 0;
  const kept = lines.slice(0, limit).filter((line) => (size += line.length + 1) <= MAX_RESULT_CHARS);
  return (
    [...kept, ...(kept.length < lines.length ? [`[Only the first ${kept.length} are shown.]`] : [])].join("\n") || none
  );
}

/** The files to search, a few at a time. */
async function* search(
  workspace: Workspace,
  path: string | undefined,
  glob: string | undefined,
): AsyncGenerator<string[]> {
  const { roots, signal } = workspace.session;
  const start = workspace.confine(path ?? ".");
  if ((await stat(start)).isFile()) return yield [start];
  const matches = picomatch(glob ?? "**", { dot: true });
  const byName = !glob?.includes("/");
  const deadline = Date.now() + SEARCH_MS;
  const isWanted = (file: string): boolean =>
    byName ? matches(basename(file)) : matches(slashed(relative(start, file))) || matches(slashed(file));
  const batch: string[] = [];
  const wanted = (): string[] => matching(() => batch.splice(0).filter(isWanted));
  for await (const file of walk(start, await rulesAbove(start, roots))) {
    signal.throwIfAborted();
    if (Date.now() > deadline) throw new Error(`The search took over ${SEARCH_MS / 1000} seconds. Narrow its path.`);
    if (batch.push(file) === FILES_AT_ONCE) yield wanted();
  }
  yield wanted();
}

interface Rules {
  folder: string;
  patterns: Ignore;
}

async function rulesIn(folder: string): Promise<Rules[]> {
  const text = await readSearchable(join(folder, ".gitignore"));
  return text ? [{ folder, patterns: ignore({ allowRelativePaths: true }).add(text) }] : [];
}

/** A search that starts inside an ignored folder was aimed there, so the rules that hide it do not count. */
async function rulesAbove(start: string, roots: readonly string[]): Promise<Rules[]> {
  const parent = dirname(start);
  if (parent === start || !roots.some((root) => contains(root, parent))) return [];
  const rules = [...(await rulesAbove(parent, roots)), ...(await rulesIn(parent))];
  return isIgnored(start, true, rules) ? [] : rules;
}

/** The deepest file that has a rule for the path decides. */
function isIgnored(path: string, isFolder: boolean, rules: Rules[]): boolean {
  const verdicts = rules.map(({ folder, patterns }) =>
    patterns.test(slashed(relative(folder, path)) + (isFolder ? "/" : "")),
  );
  return verdicts.findLast(({ ignored, unignored }) => ignored || unignored)?.ignored ?? false;
}

/** Follows no links, so it stays inside the roots. */
async function* walk(folder: string, inherited: Rules[]): AsyncGenerator<string> {
  const entries = await readdir(folder, { withFileTypes: true }).catch(() => []);
  const rules = entries.some(({ name }) => name === ".gitignore")
    ? [...inherited, ...(await rulesIn(folder))]
    : inherited;
  for (const entry of entries.sort((a, b) => (a.name < b.name ? -1 : 1))) {
    const path = join(folder, entry.name);
    if (ALWAYS_SKIPPED.has(entry.name) || isIgnored(path, entry.isDirectory(), rules)) continue;
    if (entry.isDirectory()) yield* walk(path, rules);
    else if (entry.isFile()) yield path;
  }
}

function slashed(path: string): string {
  return path.replaceAll(sep, "/");
}

/** Empty for a file that is binary, huge or unreadable. */
async function readSearchable(file: string): Promise<string> {
  const info = await stat(file).catch(() => undefined);
  const bytes = info?.isFile() && info.size <= MAX_FILE_BYTES ? await readFile(file).catch(() => undefined) : undefined;
  return !bytes || bytes.includes(0) ? "" : new TextDecoder().decode(bytes);
}

type Match = [file: number, line: number, text: string];

/** A glob or a regular expression that backtracks without end would hang every session. */
function matching<T>(work: () => T[]): T[] {
  const found = withinTime(MATCH_MS, work);
  if (!found) throw new Error("The pattern takes too long to match. Make it simpler.");
  return found;
}

function matchLines(pattern: RegExp, texts: string[]): Match[] {
  const matches: Match[] = [];
  for (const [file, text] of texts.entries()) {
    for (const [index, line] of (text ? text.replace(/\r?\n$/, "").split(/\r?\n/) : []).entries()) {
      const at = line.search(pattern);
      if (at < 0) continue;
      const start = line.length > MAX_LINE_CHARS ? Math.max(0, at - MAX_LINE_CHARS / 3) : 0;
      if (matches.push([file, index + 1, line.slice(start, start + MAX_LINE_CHARS)]) > MAX_MATCHES) return matches;
    }
  }
  return matches;
}
