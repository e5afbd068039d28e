import * as vscode from "vscode";
import { freshDocument, rows, textTabs, type View } from "./view.js";

const MAX_SELECTION_CHARS = 10_000;
const DEFAULT_LINES = 2000;

export async function openEditors(view: View): Promise<string> {
  // There is no active text editor while the user types in a chat that sits in an editor tab.
  const { activeTextEditor, visibleTextEditors } = vscode.window;
  const candidates = activeTextEditor?.document.uri.scheme === "file" ? [activeTextEditor] : visibleTextEditors;
  const editor = candidates.find(({ document }) => view.includes(document.uri));
  const tabs = textTabs().filter(({ uri }) => view.includes(uri));
  const names = new Set(tabs.map(({ uri, tab }) => `${view.label(uri)}${tab.isDirty ? " (unsaved)" : ""}`));
  const active = editor ? describe(view, editor) : "No file of the workspace is active.";
  return `Open files:\n${rows([...names], "None.")}\n\n${active}`;
}

function describe(view: View, { document, selection, selections }: vscode.TextEditor): string {
  const selected = selections
    .filter((each) => !each.isEmpty)
    .map((range) => {
      const text = document.getText(range);
      const cut = text.length > MAX_SELECTION_CHARS ? "\n[Cut short.]" : "";
      return `Selected, lines ${range.start.line + 1}-${range.end.line + 1}:\n${text.slice(0, MAX_SELECTION_CHARS)}${cut}`;
    });
  return [`Active: ${view.label(document.uri, selection.active)}`, ...selected].join("\n");
}

export async function bufferText(file: string, line = 1, limit = DEFAULT_LINES): Promise<string> {
  const document = await freshDocument(file);
  if (line > document.lineCount) throw new Error(`The file has only ${document.lineCount} lines.`);
  const last = Math.min(document.lineCount, line + limit - 1);
  const text = document.getText(new vscode.Range(line - 1, 0, last, 0));
  return `[Lines ${line}-${last} of ${document.lineCount}, ${document.isDirty ? "unsaved" : "as on disk"}]\n${text}`;
}
