import { createHash } from "node:crypto";
import type { BaseTool, Context } from "@google/adk";
import * as z from "zod";
import { clip } from "../text.js";
import { applyEdit, plain, restyle } from "./edits.js";
import { nestedGuidance } from "./instructions.js";
import { ACCEPT_EDITS } from "./modes.js";
import { defineTool, MAX_RESULT_CHARS } from "./tool.js";
import { MAX_FILE_BYTES, type Workspace } from "./workspace.js";

const MAX_LINES = 2000;

const path = z.string().min(1).describe("Absolute, or relative to the working folder.");

export function fileTools(workspace: Workspace): BaseTool[] {
  return [
    defineTool(
      "read_file",
      `Reads a text file as the user sees it, with unsaved changes. Returns up to ${MAX_LINES} lines, without line numbers.`,
      {
        path,
        offset: z.number().min(0).optional().describe("The first line to return, counted from 1."),
        limit: z.number().min(1).optional().describe("How many lines to return."),
      },
      async (args, context) => {
        const file = workspace.confine(args.path);
        const text = await workspace.read(file);
        if (text === undefined) throw new Error(`${args.path} does not exist.`);
        context.state.set(seenKey(file), digest(text));
        return excerpt(plain(text), args.offset || 1, args.limit) + (await nestedGuidance(workspace, file, context));
      },
    ),
    defineTool(
      "edit_file",
      "Replaces one piece of text in a file. Read the file first. old_text must match exactly, and only once.",
      {
        path,
        old_text: z.string(),
        new_text: z.string(),
        replace_all: z.boolean().optional().describe("Replace every occurrence."),
      },
      (args, context) =>
        change(workspace, args.path, context, (text) => {
          if (text === undefined) throw new Error(`${args.path} does not exist. Use write_file to create it.`);
          return applyEdit(text, args);
        }),
    ),
    defineTool(
      "write_file",
      "Creates a file, with its folders, or replaces all of its text. Prefer edit_file for a file that exists.",
      { path, content: z.string() },
      (args, context) => {
        let known: string | undefined;
        return change(workspace, args.path, context, (text, file) => {
          known ??= (text !== undefined && context.state.get<string>(seenKey(file))) || digest(text);
          if (known !== digest(text))
            throw new Error(`${args.path} has changed since you saw it. Read it again first.`);
          return restyle(args.content, text);
        });
      },
    ),
  ];
}

/** Shows the whole file's diff, asks if the mode says so, and writes. */
async function change(
  workspace: Workspace,
  name: string,
  context: Context,
  transform: (text: string | undefined, file: string) => string,
): Promise<string> {
  const { session } = workspace;
  const file = workspace.confine(name);
  const propose = (oldText: string | undefined): string => {
    const newText = transform(oldText, file);
    if (Buffer.byteLength(newText) > MAX_FILE_BYTES)
      throw new Error(`${name} would be larger than ${MAX_FILE_BYTES / 2 ** 20} MiB.`);
    session.showToolCall(context, { content: [{ type: "diff", path: file, oldText: oldText ?? null, newText }] });
    return newText;
  };
  let before = await workspace.read(file);
  let after = propose(before);
  if (after === before) return `${name} already has this text.`;
  const sensitive = workspace.isProtected(file);
  if (session.mode !== ACCEPT_EDITS || sensitive) {
    await session.confirm(context, sensitive ? undefined : { label: "Allow all edits", mode: ACCEPT_EDITS });
    // The user may have typed in the file while deciding.
    const now = await workspace.read(file);
    if (now !== before) after = propose((before = now));
  }
  await workspace.write(file, after);
  const seen = context.state.get<string>(seenKey(file));
  if (before === undefined || seen === digest(before)) context.state.set(seenKey(file), digest(after));
  return `${before === undefined ? "Created" : "Changed"} ${name}.`;
}

function excerpt(text: string, offset: number, limit: number = MAX_LINES): string {
  if (!text) return "[The file is empty.]";
  const lines = text.split(/(?<=\n)/);
  const first = Math.max(1, Math.floor(offset));
  if (first > lines.length) throw new Error(`The file has only ${lines.length} lines.`);
  let shown = "";
  let last = first - 1;
  for (const line of lines.slice(last, last + Math.min(limit, MAX_LINES))) {
    if (shown && shown.length + line.length > MAX_RESULT_CHARS) break;
    shown += clip(line, MAX_RESULT_CHARS);
    last++;
  }
  if (first === 1 && last === lines.length) return shown;
  return `${shown}\n[Lines ${first} to ${last} of ${lines.length}.${last < lines.length ? ` Go on with offset ${last + 1}.` : ""}]`;
}

/** Under this key the session remembers which version of a file the model knows. */
function seenKey(file: string): string {
  return `seen:${file}`;
}

function digest(text: string | undefined): string {
  return text === undefined ? "missing" : createHash("sha256").update(plain(text)).digest("base64url").slice(0, 16);
}
