// Saving a document exactly as it stands, while the user's tabs and focus stay where they are.
import { writeFile } from "node:fs/promises";
import * as vscode from "vscode";
import { withEndingsOf } from "../../review/merge.js";
import { assertRoom, assertWritable, readBytes, writeBytes } from "../../system/files.js";
import { Queues } from "../../system/queues.js";
import { editsTowards } from "./documents.js";
import { decode, type Decoded, encode, readText } from "./encoding.js";

/**
 * VS Code saves without formatting only in the active editor, and never over a newer file. Both are settings that
 * depend on the language, so the manifest declares two hidden languages, which a document wears while it is saved.
 */
const LANGUAGES = { saving: "gangway-saving", overwriting: "gangway-overwriting" };
/** A save that began during another would take the hidden language for the document's own. */
const saves = new Queues<vscode.TextDocument>();
const overwritten = new WeakMap<vscode.TextDocument, { text: string; at: number }>();
const RECENT_MS = 30_000;

/** What the disk held before a recent save overwrote it. Each such text is handed out once. */
export function takeOverwritten(document: vscode.TextDocument): string | undefined {
  const last = overwritten.get(document);
  overwritten.delete(document);
  return last && Date.now() - last.at < RECENT_MS ? last.text : undefined;
}

/**
 * Saves with no formatter, keeping mixed line endings and undecodable bytes, which the editor's own save does not.
 * Rejects with the reason. Without `overwrite`, a file that changed on disk since the document was loaded is one.
 */
export function saveUnformatted(document: vscode.TextDocument, { overwrite = false } = {}): Promise<void> {
  return saves.run(document, () => saveExactly(document, overwrite));
}

async function saveExactly(document: vscode.TextDocument, overwrite: boolean): Promise<void> {
  if (!document.isDirty) return;
  const path = document.uri.fsPath;
  await assertWritable(path);
  const before = await readText(path);
  const exact = (text: string): Promise<Buffer> => encode(path, restoreEndings(before, text), before);
  const intended = await exact(document.getText());
  // On a full disk the editor leaves only the start of the file, and can report that as saved.
  if (!before || intended.length > before.bytes.length) await assertRoom(path, intended);

  const saved = await save(document, overwrite);
  const after = await readBytes(path);
  if (saved === undefined) {
    const cutShort = after && after.length < intended.length && after.equals(intended.subarray(0, after.length));
    if (before && cutShort && !after.equals(before.bytes)) await writeFile(path, before.bytes);
    throw new Error(`${path} has unsaved changes that the editor could not save. It may have changed on disk.`);
  }
  if (overwrite && before) overwritten.set(document, { text: before.text, at: Date.now() });
  if (!after || after.equals(intended)) return;
  const bytes = await exact(saved);
  if (!after.equals(bytes) && (await decode(path, after)).text === saved) await writeBytes(path, bytes);
}

/** In a file with one kind of ending, another kind in the document is the user's choice. */
function restoreEndings(before: Decoded | undefined, text: string): string {
  return before && new Set(before.text.match(/\r\n|[\r\n]/g)).size > 1 ? withEndingsOf(before.text, text) : text;
}

/** Resolves to the text that was saved, if any. */
async function save(document: vscode.TextDocument, overwrite: boolean): Promise<string | undefined> {
  const { languageId } = document;
  const disguise = overwrite ? LANGUAGES.overwriting : isActive(document) ? undefined : LANGUAGES.saving;
  let saved: string | undefined;
  const listener = vscode.workspace.onDidSaveTextDocument((which) => {
    if (which === document) saved = document.getText();
  });
  try {
    if (disguise) await vscode.languages.setTextDocumentLanguage(document, disguise);
    if (isActive(document)) await vscode.commands.executeCommand("workbench.action.files.saveWithoutFormatting");
    else await saveInBackground(document);
    return saved ?? (document.isDirty ? undefined : document.getText());
  } finally {
    listener.dispose();
    if (disguise && !document.isClosed) await vscode.languages.setTextDocumentLanguage(document, languageId);
  }
}

function isActive(document: vscode.TextDocument): boolean {
  const input = vscode.window.tabGroups.activeTabGroup.activeTab?.input;
  return input instanceof vscode.TabInputText && input.uri.toString() === document.uri.toString();
}

/** Extensions such as EditorConfig edit any language before a save. The latest listener runs last, and takes that back. */
async function saveInBackground(document: vscode.TextDocument): Promise<void> {
  const text = document.getText();
  const listener = vscode.workspace.onWillSaveTextDocument((event) => {
    const mayBeTyping = vscode.window.activeTextEditor?.document === document;
    if (event.document === document && !mayBeTyping) event.waitUntil(Promise.resolve(editsTowards(document, text)));
  });
  await Promise.resolve(document.save()).finally(() => listener.dispose());
}
