// Ignore files in git's syntax, nested as git nests them.
import path from "node:path";
import ignore, { type Ignore } from "ignore";

export interface IgnoreRules {
  /** What every path under the rules' folder starts with, its last separator included. */
  prefix: string;
  source: string;
  matcher: Ignore;
  outer: IgnoreRules | undefined;
}

export function ignoreRules(prefix: string, source: string, outer: IgnoreRules | undefined): IgnoreRules {
  // As git's own default: on Linux, `build` must not hide a `BUILD`.
  const matcher = ignore({ allowRelativePaths: true, ignorecase: process.platform !== "linux" }).add(source);
  return { prefix, source, matcher, outer };
}

/** The nearest rules that speak of the path decide. */
export function isIgnored(rules: IgnoreRules | undefined, file: string, isFolder: boolean): boolean {
  for (; rules; rules = rules.outer) {
    const name = file.slice(rules.prefix.length).replaceAll(path.sep, "/");
    const { ignored, unignored } = rules.matcher.test(isFolder ? `${name}/` : name);
    if (ignored || unignored) return ignored;
  }
  return false;
}
