import { readlinkSync, realpathSync } from "node:fs";
import path from "node:path";

const MAX_LINKS = 40;

/** Where a path leads through every link, even if its end, or a link's target, does not exist yet. */
export function resolveLinks(file: string, linksLeft = MAX_LINKS): string {
  try {
    return realpathSync.native(file);
  } catch {
    if (path.dirname(file) === file) return file;
  }
  const folder = resolveLinks(path.dirname(file), linksLeft);
  const last = path.join(folder, path.basename(file));
  const target = linkTarget(last);
  if (target === undefined) return last;
  if (!linksLeft) throw new Error(`${file} leads through too many links.`);
  // Joined by hand, since `..` after a link means something else to the system than to `path.join`.
  return resolveLinks(path.isAbsolute(target) ? target : folder + path.sep + target, linksLeft - 1);
}

function linkTarget(file: string): string | undefined {
  try {
    return readlinkSync(file);
  } catch {
    return undefined;
  }
}

/** The path within the root, with forward slashes, or undefined if it lies outside. */
export function within(root: string, file: string): string | undefined {
  const relative = path.relative(root, file);
  const parts = relative.split(path.sep);
  return parts[0] === ".." || path.isAbsolute(relative) ? undefined : parts.join("/");
}

/** Files that make the editor, git or an agent run something. */
const PROTECTED =
  /(^|\/)(\.(git|husky|vscode|devcontainer|codex|gemini|qwen|opencode)[. ]*(\/|$)|(\.mcp\.json|[^/]*\.code-workspace|opencode\.jsonc?|\.claude\/settings[^/]*\.json)[. ]*$)/i;

export function isProtected(relativePath: string): boolean {
  return PROTECTED.test(relativePath);
}
