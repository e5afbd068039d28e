// The files and folders under one root, ready for fuzzy search. Imports nothing from the editor.
import { readdir, readFile } from "node:fs/promises";
import path from "node:path";
import fuzzysort, { type Prepared } from "fuzzysort";
import picomatch from "picomatch";
import { ignoreRules, isIgnored, type IgnoreRules } from "../../system/gitignore.js";

const MAX_INDEXED = 500_000;
/** Later ones win. */
const IGNORE_FILES = [".git/info/exclude", ".gitignore", ".ignore"];
const PARALLEL_READS = 16;
/** A match in the name alone beats a similar one that is spread over the path. */
const PATH_WEIGHT = 0.8;
export const GOOD_MATCH = 0.5;

interface IndexedPath {
  /** Relative to the root, with forward slashes. */
  readonly path: Prepared;
  readonly name: Prepared;
  readonly isFolder: boolean;
}

export interface Exclusions {
  globs: string[];
  useIgnoreFiles: boolean;
}

interface Unread {
  prefix: string;
  inherited: IgnoreRules | undefined;
}

interface Folder {
  inherited: IgnoreRules | undefined;
  ignoreText: string;
  children: IndexedPath[];
}

export class FileIndex {
  /** By prefix: the empty string for the root, else a path that ends in a slash. */
  private readonly folders = new Map<string, Folder>();
  private readonly stale = new Set([""]);
  /** Folders that went, and may be back with other contents. */
  private readonly replaced = new Set<string>();
  private readonly isExcluded: (relative: string) => boolean;
  private all: IndexedPath[] = [];
  private size = 0;
  private refreshed = Promise.resolve();

  constructor(
    readonly root: string,
    private readonly exclusions: Exclusions,
  ) {
    this.isExcluded = picomatch(exclusions.globs, { dot: true });
  }

  /** Notes that a path came, went or, if it is an ignore file, changed. Only its folder is read again. */
  touch(file: string): void {
    const steps = path.relative(this.root, file).split(path.sep);
    if (steps[0] === "..") return;
    if (this.folders.has(`${steps.join("/")}/`)) this.replaced.add(`${steps.join("/")}/`);
    let prefix = "";
    for (const step of steps.slice(0, -1)) {
      if (!this.folders.has(`${prefix}${step}/`)) break;
      prefix += `${step}/`;
    }
    this.stale.add(prefix);
  }

  refresh(): Promise<void> {
    return (this.refreshed = this.refreshed.then(() => this.readStale()));
  }

  /** The best matches as of the last `refresh`, each with a score from 0 to 1. */
  search(query: string, limit: number): { found: IndexedPath; score: number }[] {
    if (query === "") {
      const top = (this.folders.get("")?.children ?? []).toSorted((a, b) => +b.isFolder - +a.isFolder);
      return top.slice(0, limit).map((found) => ({ found, score: 0 }));
    }
    const options = { limit, threshold: 0 };
    const byName = query.includes("/") ? [] : fuzzysort.go(query, this.all, { ...options, key: "name" });
    // The first letters match nearly every path, which is slow and adds nothing to a full list of good names.
    const enough = (byName[limit - 1]?.score ?? 0) >= GOOD_MATCH;
    const byPath = enough ? [] : fuzzysort.go(query, this.all, { ...options, key: "path" });
    const scores = new Map(byPath.map(({ obj, score }) => [obj, score * PATH_WEIGHT]));
    for (const { obj, score } of byName) scores.set(obj, Math.max(score, scores.get(obj) ?? 0));
    return [...scores]
      .map(([found, score]) => ({ found, score }))
      .sort((a, b) => b.score - a.score || a.found.path.target.length - b.found.path.target.length)
      .slice(0, limit);
  }

  private async readStale(): Promise<void> {
    if (this.stale.size === 0) return;
    // Parents first, since reading one can drop its children.
    const changed = [...this.stale].sort();
    this.stale.clear();
    for (const prefix of this.replaced) this.forget(prefix);
    this.replaced.clear();
    for (const start of changed) {
      const known = this.folders.get(start);
      if (start !== "" && !known) continue;
      // Breadth first, so that the cap cuts off the deepest files.
      const queue: Unread[] = [{ prefix: start, inherited: known?.inherited }];
      for (let done = 0; done < queue.length && (done === 0 || this.size < MAX_INDEXED);) {
        const batch = queue.slice(done, done + PARALLEL_READS);
        done += batch.length;
        const found = await Promise.all(batch.map((folder) => this.read(folder)));
        for (const next of found.flat()) queue.push(next);
      }
    }
    this.all = [...this.folders.values()].flatMap(({ children }) => children);
  }

  /** Reads one folder, and names the subfolders that are not known yet. */
  private async read({ prefix, inherited }: Unread): Promise<Unread[]> {
    const folder = path.join(this.root, prefix);
    const entries = await readdir(folder, { withFileTypes: true }).catch(() => []);
    const ignoreFiles = IGNORE_FILES.filter(
      (file) => this.exclusions.useIgnoreFiles && entries.some(({ name }) => name === file.split("/")[0]),
    );
    const texts = ignoreFiles.map((file) => readFile(path.join(folder, file), "utf8").catch(() => ""));
    const ignoreText = (await Promise.all(texts)).map((text) => text.replace(/^\uFEFF/, "")).join("\n");
    const rules = ignoreText ? ignoreRules(prefix, ignoreText, inherited) : inherited;

    const children: IndexedPath[] = [];
    for (const entry of entries) {
      const [relative, isFolder] = [prefix + entry.name, entry.isDirectory()];
      const key = isFolder ? `${relative}/` : relative;
      if (entry.name === ".git" || this.isExcluded(relative) || isIgnored(rules, relative, isFolder)) continue;
      children.push({ path: fuzzysort.prepare(key), name: fuzzysort.prepare(entry.name), isFolder });
    }
    const subfolders = new Set(children.filter(({ isFolder }) => isFolder).map((child) => child.path.target));
    const before = this.folders.get(prefix);
    for (const { isFolder, path: key } of before?.children ?? []) {
      if (isFolder && (before?.ignoreText !== ignoreText || !subfolders.has(key.target))) this.forget(key.target);
    }
    this.size += children.length - (before?.children.length ?? 0);
    this.folders.set(prefix, { inherited, ignoreText, children });
    return [...subfolders].filter((key) => !this.folders.has(key)).map((key) => ({ prefix: key, inherited: rules }));
  }

  private forget(prefix: string): void {
    const children = this.folders.get(prefix)?.children ?? [];
    this.folders.delete(prefix);
    this.size -= children.length;
    for (const child of children) if (child.isFolder) this.forget(child.path.target);
  }
}
