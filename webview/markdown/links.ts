// Which words and addresses become links.

const SCHEME = /^([a-z][a-z\d+.-]+):(?!\d+(?::\d+|-\d+)?$)/i;
const ALLOWED_SCHEMES = new Set(["http", "https", "mailto", "file"]);

/** An address with an allowed scheme, or a path. `app.ts:3` is a path, and so is `C:\app.ts`. */
export function isOpenable(target: string): boolean {
  if (!target || /^(?:[#\s]|[/\\]{2})|[\u0000-\u001f]/.test(target)) return false;
  const scheme = SCHEME.exec(target)?.[1];
  return !scheme || ALLOWED_SCHEMES.has(scheme.toLowerCase());
}

const PATH = /^(?:[a-z]:\\)?[\p{L}\p{N}_@~.+/\\[\]-]*\.([a-z][a-z\d]{0,9})(?::\d+(?:[:-]\d+)?|#L\d+(?:-L?\d+)?)?$/iu;
/** Without a folder, only a known ending tells `app.ts` from `console.log`. */
const FILE_ENDINGS = new Set(
  `c cc cjs cpp cs css csv cts dart go gradle h hpp html ini ipynb java js json jsonc jsx kt lua md mdx mjs mts php
   proto ps1 py rb rs scala scss sh sql svelte svg swift tf toml ts tsx txt vue xml yaml yml zig`.split(/\s+/),
);

export function looksLikePath(word: string): boolean {
  const ending = word.length < 300 ? PATH.exec(word)?.[1] : undefined;
  if (!ending || !isOpenable(word)) return false;
  return /[/\\]/.test(word) || (FILE_ENDINGS.has(ending) && !word.startsWith("."));
}

/** Splits prose so that each odd part is a path. Prose needs more evidence than code: `Node.js` is no file. */
export function splitAtPaths(text: string): string[] {
  const parts: string[] = [];
  let done = 0;
  for (const match of text.matchAll(/[^\s()"'<>,;]+/g)) {
    if (!match[0].includes(".") || match[0].length > 300) continue;
    const word = match[0].replace(/[.:!?]+$/, "");
    const called = text[match.index + word.length] === "(";
    if (called || /^[A-Z][a-z]+\.js\b/.test(word) || !looksLikePath(word)) continue;
    parts.push(text.slice(done, match.index), word);
    done = match.index + word.length;
  }
  return [...parts, text.slice(done)];
}
