import { readdir, stat } from "node:fs/promises";
import { basename, join, sep } from "node:path";
import type { BaseTool } from "@google/adk";
import picomatch from "picomatch";
import * as z from "zod";
import { MIB } from "../../system/files.js";
import { pace, sliceIsOver } from "../../system/pace.js";
import { filesUnder, searchableText } from "./file-walk.js";
import { LineSearch, matching } from "./line-search.js";
import { defineTool, MAX_RESULT_CHARS } from "./tool.js";
import { MAX_FILE_BYTES, shortPath, type Workspace } from "./workspace.js";

const MAX_ENTRIES = 500;
const MAX_MATCHES = 200;
const MAX_NAMED_TOO_LARGE = 10;
const SEARCH_MS = 30_000;
/** Each time limit on matching starts a thread, so files are matched in batches. */
const FILES_AT_ONCE = 256;
const CHARS_AT_ONCE = 4 * MIB;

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
      (args) => grep(new LineSearch(args.pattern, args.ignore_case), search(workspace, args.path, args.glob), cwd),
    ),
  ];
}

async function grep(lines: LineSearch, batches: AsyncIterable<string[]>, cwd: string): Promise<string> {
  const found: string[] = [];
  const tooLarge: string[] = [];
  for await (const read of textsOf(batches)) {
    const texts = read.map(({ text }) => text ?? "");
    for (const [which, line, excerpt] of lines.in(texts, MAX_MATCHES + 1)) {
      found.push(`${shortPath(cwd, read[which]!.file)}:${line}:${excerpt}`);
    }
    for (const { file, text } of read) if (text === undefined) tooLarge.push(shortPath(cwd, file));
    if (found.length > MAX_MATCHES) break;
  }
  const answer = bounded(found, MAX_MATCHES, "No line matches.");
  if (!tooLarge.length) return answer;
  const names =
    tooLarge.slice(0, MAX_NAMED_TOO_LARGE).join(", ") + (tooLarge.length > MAX_NAMED_TOO_LARGE ? ", …" : "");
  return `${answer}\n[Larger than ${MAX_FILE_BYTES / MIB} MiB, and not searched: ${names}]`;
}

interface Read {
  file: string;
  /** Undefined if the file is too large. */
  text: string | undefined;
}

async function* textsOf(batches: AsyncIterable<string[]>): AsyncGenerator<Read[]> {
  for await (const files of batches) {
    const read: Read[] = [];
    let chars = 0;
    for (const file of files) {
      if (sliceIsOver()) await pace();
      const text = searchableText(file);
      read.push({ file, text });
      if ((chars += text?.length ?? 0) < CHARS_AT_ONCE) continue;
      yield read.splice(0);
      chars = 0;
    }
    yield read;
  }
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
  const below = join(start, sep).length;
  const deadline = Date.now() + SEARCH_MS;
  const isWanted = (file: string): boolean =>
    byName ? matches(basename(file)) : matches(slashed(file.slice(below))) || matches(slashed(file));
  const wanted = (files: string[]): string[] => (glob === undefined ? files : matching(() => files.filter(isWanted)));
  const batch: string[] = [];
  for (const file of filesUnder(start, roots)) {
    if (sliceIsOver()) await pace();
    signal.throwIfAborted();
    if (Date.now() > deadline) throw new Error(`The search took over ${SEARCH_MS / 1000} seconds. Narrow its path.`);
    if (batch.push(file) === FILES_AT_ONCE) yield wanted(batch.splice(0));
  }
  yield wanted(batch);
}

function slashed(path: string): string {
  return path.replaceAll(sep, "/");
}
