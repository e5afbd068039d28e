// The .gitignore files that apply in a folder. Git itself is never run, and need not be installed.
import fs from "node:fs";
import path from "node:path";
import ignore, { type Ignore } from "ignore";
import { isDraft } from "../system/drafts.js";

/** Packages and caches, which are left out even where no .gitignore says so. */
const ALWAYS_IGNORED = new Set(["node_modules", ".venv", "__pycache__"]);
const PRIVATE = new Set([".git", ".hg", ".svn", ".jj", ".DS_Store"]);

/** Such a name is never read, listed or restored. */
export const isPrivate = (name: string): boolean => PRIVATE.has(name) || isDraft(name);

export interface IgnoreRules {
  folder: string;
  source: string;
  matcher: Ignore;
  outer: IgnoreRules | undefined;
}

/** Gives `known` back while it is still right, so that callers can keep their verdicts. */
export function rulesIn(
  folder: string,
  outer: IgnoreRules | undefined,
  known: IgnoreRules | undefined,
): IgnoreRules | undefined {
  try {
    const source = fs.readFileSync(path.join(folder, ".gitignore"), "utf8");
    if (known?.folder === folder && known.source === source && known.outer === outer) return known;
    return {
      folder,
      source,
      matcher: ignore({ allowRelativePaths: true, ignorecase: process.platform !== "linux" }).add(source),
      outer,
    };
  } catch {
    return outer;
  }
}

export function ignores(rules: IgnoreRules | undefined, file: string, type: "file" | "folder"): boolean {
  if (type === "folder" && ALWAYS_IGNORED.has(path.basename(file))) return true;
  for (; rules; rules = rules.outer) {
    const name = path.relative(rules.folder, file).replaceAll(path.sep, "/");
    const { ignored, unignored } = rules.matcher.test(type === "folder" ? `${name}/` : name);
    if (ignored || unignored) return ignored;
  }
  return false;
}
