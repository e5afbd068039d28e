/** A code block that no content can close. */
export function fenced(text: string, language = ""): string {
  let longest = 2;
  for (const [run] of text.matchAll(/`{3,}/g)) longest = Math.max(longest, run.length);
  const fence = "`".repeat(longest + 1);
  return `${fence}${language}\n${text.replace(/\n$/, "")}\n${fence}`;
}

/** Unlike a backslash, an entity also holds inside an automatic link. */
const entity = (character: string): string => `&#${character.charCodeAt(0)};`;

/** One line that Markdown shows exactly as it is. */
export function literal(text: string): string {
  return text.replace(/\s+/g, " ").replace(/[\\`*[\]<&#|~]|\b_|_\b/g, entity);
}

/** The same Markdown, in which no renderer finds HTML or an image. Code stays as it is wherever it is plainly code. */
export function inert(markdown: string): string {
  const blocks: string[] = [];
  let code: { fence: string; language: string; lines: string[] } | undefined;
  const close = (): void => {
    if (code) blocks.push(`\n${fenced(code.lines.join("\n"), code.language)}\n`);
    code = undefined;
  };
  for (const line of markdown.split(/\r\n?|\n/)) {
    const [, fence, language = ""] = /^(`{3,}|~{3,})([\w+#-]*)$/.exec(line.trim()) ?? [];
    if (!code && fence) code = { fence, language, lines: [] };
    else if (!code) blocks.push(inertLine(line));
    else if (fence?.startsWith(code.fence) && !language) close();
    else code.lines.push(line);
  }
  close();
  return blocks.join("\n");
}

function inertLine(line: string): string {
  const escape = (text: string): string => text.replace(/[<`]|(?<=!)\[|~(?=~~)/g, entity);
  const parts = line.split("`");
  // Each of these can take a backtick out of its pair, and so turn code into markup.
  const isDoubtful = parts.length % 2 === 0 || /``|\\`/.test(line);
  const isBreakable = /<|!\[/.test(line) && /\||\]\(|\]:|:\/\/|www\./.test(line);
  return isDoubtful || isBreakable ? escape(line) : parts.map((it, index) => (index % 2 ? it : escape(it))).join("`");
}
