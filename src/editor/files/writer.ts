// Puts an agent's text into a file and its document, joined with what the user did in the meantime.
import { stat } from "node:fs/promises";
import { setTimeout as sleep } from "node:timers/promises";
import * as vscode from "vscode";
import { merge, withEndingsOf } from "../../review/merge.js";
import { assertWritable, writeBytes } from "./disk.js";
import { findDocument, hasTab, sameLines, setText } from "./documents.js";
import { encode, readText } from "./encoding.js";
import { saveUnformatted } from "./saving.js";
import type { Typing } from "./typing.js";

const ATTEMPTS = 20;
const RELOAD_MS = 1500;
const ECHO_MS = 5000;
const POLL_MS = 20;

const bufferWrites = new vscode.EventEmitter<{ document: vscode.TextDocument; before: string; after: string }>();
/** Fires when an agent's write has changed a buffer, before that is saved, with the whole text around the edit. */
export const onDidWriteBuffer = bufferWrites.event;

/** The text that the agent built its own from. Undefined means the disk. */
export type Basis = (document: vscode.TextDocument | undefined) => { text: string; fromDisk?: boolean } | undefined;

/** All of the window's writes and saves, one at a time for each file. */
export class Writer {
  private readonly queues = new Map<string, Promise<unknown>>();

  constructor(private readonly typing: Typing) {}

  /** Resolves to the text that the file holds now. Rejects with the reason, and then has changed nothing. */
  async write(path: string, content: string, basis: Basis): Promise<string> {
    const text = await this.inTurn(path, () => this.attempt(path, content, basis));
    if (!sameLines(text, content)) this.guardAgainstEcho(path, content, text).catch(() => {});
    return text;
  }

  save(document: vscode.TextDocument): Promise<void> {
    return this.inTurn(document.uri.fsPath, () => saveUnformatted(document));
  }

  private inTurn<T>(path: string, work: () => Promise<T>): Promise<T> {
    const result = (this.queues.get(path) ?? Promise.resolve()).then(work, work);
    this.queues.set(path, result);
    return result.finally(() => this.queues.get(path) === result && this.queues.delete(path));
  }

  /** Starts again whenever the user types between our look at the document and our change to it. */
  private async attempt(path: string, content: string, basis: Basis): Promise<string> {
    await assertWritable(path);
    for (let round = 0; round < ATTEMPTS; round++) {
      const document = await findDocument(path);
      const [version, dirty, shown = ""] = [document?.version, document?.isDirty, document?.getText()];
      const origin = document && (await this.typing.originOf(document));
      const disk = await readText(path);
      const base = basis(document);
      const theirs = disk ? content.replace(/^\ufeff/, "") : content;

      // Some agents write the disk themselves as well, before or after they ask us to.
      const echoed = disk !== undefined && sameLines(disk.text, theirs);
      const diverged = disk !== undefined && origin !== undefined && !sameLines(disk.text, origin);
      let mine = disk?.text;
      if (dirty) mine = diverged && !echoed ? joined(path, origin, shown, disk.text) : shown;
      else if (echoed && base?.fromDisk && document && hasTab(document)) mine = shown;
      const ancestor = base?.text ?? (dirty && echoed ? origin : undefined) ?? disk?.text ?? mine;
      const merged = mine === undefined || ancestor === undefined ? theirs : joined(path, ancestor, mine, theirs);
      const text = disk ? withEndingsOf(disk.text, merged) : merged;
      const bytes = await encode(path, text, disk);

      if (document?.version !== version || document?.isDirty !== dirty) continue;
      if (document && dirty) {
        if (!(await editBuffer(document, text))) continue;
        await saveUnformatted(document, { overwrite: diverged || !base || base.fromDisk }).catch(async (error) => {
          await editBuffer(document, merge(text, document.getText(), shown).text);
          throw error;
        });
      } else {
        if (!disk?.bytes.equals(bytes)) await writeBytes(path, bytes);
        if (document && hasTab(document)) await this.awaitReload(document, shown, text);
      }
      return text;
    }
    throw new Error(`${path} was not written: the editor refused the change. The file may be read-only there.`);
  }

  /** A clean document follows the disk only when a watcher tells it to, and no longer once the user types. */
  private async awaitReload(document: vscode.TextDocument, shown: string, text: string): Promise<void> {
    for (const deadline = Date.now() + RELOAD_MS; Date.now() < deadline; await sleep(POLL_MS)) {
      if (document.isClosed || document.isDirty || document.getText() !== shown || sameLines(shown, text)) break;
    }
    for (let round = 0; round < ATTEMPTS && !document.isClosed; round++) {
      if (!document.isDirty && (document.getText() !== shown || sameLines(shown, text))) return;
      const disk = await readText(document.uri.fsPath);
      // If the file has moved on or the user typed on a changed line, the editor's own conflict handling takes over.
      if (disk?.text !== text) return;
      const { text: both, conflicts } = merge(shown, document.getText(), text);
      if (conflicts.length > 0) return;
      if (await editBuffer(document, both)) return saveUnformatted(document, { overwrite: true }).catch(() => {});
    }
  }

  /** If the agent's own write of `content` lands after ours, it drops the user's part of `text`, so we put that back. */
  private async guardAgainstEcho(path: string, content: string, text: string): Promise<void> {
    const saved = new AbortController();
    const document = await findDocument(path);
    // Once the user has saved, `content` on disk could be their own doing.
    const listener = vscode.workspace.onDidSaveTextDocument((which) => which === document && saved.abort());
    try {
      let checked: number | undefined;
      for (
        const deadline = Date.now() + ECHO_MS;
        Date.now() < deadline && !saved.signal.aborted;
        await sleep(POLL_MS)
      ) {
        const { mtimeMs, size } = await stat(path);
        if (mtimeMs === checked || size === 0) continue;
        checked = mtimeMs;
        const restored = await this.inTurn(path, async () => {
          const disk = await readText(path);
          if (!disk || saved.signal.aborted || !sameLines(disk.text, content)) return false;
          await this.attempt(path, text, () => undefined);
          return true;
        });
        if (restored) return;
      }
    } finally {
      listener.dispose();
    }
  }
}

function joined(path: string, base: string, mine: string, theirs: string): string {
  if (mine === base) return theirs;
  const { text, conflicts } = merge(base, mine, theirs);
  if (conflicts.length === 0) return text;
  throw new Error(
    `${path} was not written: near line ${conflicts[0]} it was changed in another way since it was read. ` +
      "Read it again and repeat the edit.",
  );
}

async function editBuffer(document: vscode.TextDocument, text: string): Promise<boolean> {
  const before = document.getText();
  const after = text.replace(/\r\n|[\r\n]/g, document.eol === vscode.EndOfLine.CRLF ? "\r\n" : "\n");
  if (!(await setText(document, after))) return false;
  if (after !== before) bufferWrites.fire({ document, before, after });
  return true;
}
