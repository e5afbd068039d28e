import { fileURLToPath } from "node:url";
import type { Location } from "../thread/entries.js";

const MAX_LINK_CHARS = 8192;

/** What a link in a chat leads to: a web or mail address, or a place in a file. Any other scheme leads nowhere. */
export function readLink(target: string): { url: string } | Location | undefined {
  if (target.length > MAX_LINK_CHARS) return undefined;
  if (/^(https?|mailto):/i.test(target)) return { url: target };
  const place = /(?:#L?|:)(\d+)(?:[:C-]L?\d+){0,3}$/.exec(target);
  const name = target.slice(0, place?.index);
  const line = place ? Math.max(1, Number(place[1])) : undefined;
  try {
    if (/^file:/i.test(name)) return { path: fileURLToPath(name), line };
  } catch {
    return undefined;
  }
  // One letter and a colon is a Windows drive.
  return !name || /^[a-z][a-z\d+.-]+:/i.test(name) ? undefined : { path: name, line };
}
