/** A code block that no content can close. */
export function fenced(text: string, language = ""): string {
  let longest = 2;
  for (const [run] of text.matchAll(/`{3,}/g)) longest = Math.max(longest, run.length);
  const fence = "`".repeat(longest + 1);
  return `${fence}${language}\n${text.replace(/\n$/, "")}\n${fence}`;
}

/** One line that Markdown shows exactly as it is. */
export function literal(text: string): string {
  return text.replace(/\s+/g, " ").replace(/[\\`*_[\]<>&#|~!]/g, "\\$&");
}
