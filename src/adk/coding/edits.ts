// Pure changes of text that keep a file's byte order mark and line endings, which models neither see nor send.

const BOM = "\uFEFF";

export interface Edit {
  old_text: string;
  new_text: string;
  replace_all?: boolean | undefined;
}

/** The text as a model reads it. */
export function plain(text: string): string {
  return text.replace(/^\uFEFF/, "").replaceAll("\r\n", "\n");
}

/** New contents for a whole file, in the style of its old ones. */
export function restyle(content: string, old: string | undefined): string {
  if (!old) return content;
  const body = content.replace(/^\uFEFF/, "");
  return (old.startsWith(BOM) ? BOM : "") + (old.includes("\n") ? withEndings(body, old, 0) : body);
}

/** Changes nothing outside the matches. Throws, with advice for the model, unless the place is certain. */
export function applyEdit(text: string, edit: Edit): string {
  const wanted = plain(edit.old_text);
  if (!wanted) throw new Error("old_text is empty. Use write_file to create a file.");
  const flat = text.replaceAll("\r\n", "\n");
  const first = flat.indexOf(wanted);
  if (first < 0)
    throw new Error(
      "old_text is not in the file. Read the file again, and copy the text exactly, with its indentation.",
    );
  if (!edit.replace_all && flat.includes(wanted, first + 1)) {
    throw new Error("old_text is in the file more than once. Include more of the lines around it, or set replace_all.");
  }
  let result = "";
  let position = 0;
  const take = (length: number): string => {
    const start = position;
    for (let left = length; left > 0; left--) position += text.startsWith("\r\n", position) ? 2 : 1;
    return text.slice(start, position);
  };
  let lineEnd = -1;
  let replacement = "";
  for (const before of flat.split(wanted).slice(0, -1)) {
    result += take(before.length);
    if (position > lineEnd) {
      replacement = withEndings(edit.new_text, text, position);
      lineEnd = (text.indexOf("\n", position) + 1 || Infinity) - 1;
    }
    result += replacement;
    take(wanted.length);
  }
  return result + text.slice(position);
}

/** With the ending of the line of `model` at `position`, or of its last whole line. */
function withEndings(text: string, model: string, position: number): string {
  const next = model.indexOf("\n", position);
  const end = next < 0 ? model.lastIndexOf("\n") : next;
  return text.replace(/\r?\n/g, model[end - 1] === "\r" ? "\r\n" : "\n");
}
