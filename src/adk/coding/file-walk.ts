// The files that a search covers, and their text.
import { readdirSync, readFileSync, statSync } from "node:fs";
import { dirname, join, sep } from "node:path";
import { attempt } from "../../system/errors.js";
import { ignoreRules, isIgnored, type IgnoreRules } from "../../system/gitignore.js";
import { contains, MAX_FILE_BYTES } from "./workspace.js";

const ALWAYS_SKIPPED = new Set([".git", "node_modules"]);
const UTF8 = new TextDecoder();

/** In the order of their names, without what git ignores. It follows no links, so it stays inside the roots. */
export function filesUnder(folder: string, roots: readonly string[]): Generator<string> {
  return walk(join(folder, sep), rulesAbove(folder, roots));
}

/** Empty for a file that is binary or unreadable, and undefined for one that is too large. */
export function searchableText(file: string): string | undefined {
  const stats = attempt(() => statSync(file));
  if (!stats?.isFile()) return "";
  if (stats.size > MAX_FILE_BYTES) return undefined;
  const bytes = attempt(() => readFileSync(file));
  return !bytes || bytes.includes(0) ? "" : UTF8.decode(bytes);
}

function* walk(prefix: string, outer: IgnoreRules | undefined): Generator<string> {
  const entries = attempt(() => readdirSync(prefix, { withFileTypes: true })) ?? [];
  const rules = entries.some(({ name }) => name === ".gitignore") ? rulesIn(prefix, outer) : outer;
  for (const entry of entries.sort((a, b) => (a.name < b.name ? -1 : 1))) {
    const path = prefix + entry.name;
    if (ALWAYS_SKIPPED.has(entry.name) || isIgnored(rules, path, entry.isDirectory())) continue;
    if (entry.isDirectory()) yield* walk(path + sep, rules);
    else if (entry.isFile()) yield path;
  }
}

function rulesIn(prefix: string, outer: IgnoreRules | undefined): IgnoreRules | undefined {
  const text = searchableText(`${prefix}.gitignore`);
  return text ? ignoreRules(prefix, text, outer) : outer;
}

/** A search that starts inside an ignored folder was aimed there, so the rules that hide it do not count. */
function rulesAbove(start: string, roots: readonly string[]): IgnoreRules | undefined {
  const parent = dirname(start);
  if (parent === start || !roots.some((root) => contains(root, parent))) return undefined;
  const rules = rulesIn(join(parent, sep), rulesAbove(parent, roots));
  return isIgnored(rules, start, true) ? undefined : rules;
}
