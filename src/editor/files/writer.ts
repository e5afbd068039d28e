// Puts an agent's text into a file and its document, joined with what the user did in the meantime.
import { stat } from "node:fs/promises";
import { setTimeout as sleep } from "node:timers/promises";
import * as vscode from "vscode";
import { merge, withEndingsOf } from "../../review/merge.js";
import { assertWritable, writeBytes } from "../../system/files.js";
import { Queues } from "../../system/queues.js";
import { findDocument, hasTab, sameLines, setText } from "./documents.js";
import { type Decoded, encode, readText } from "./encoding.js";
import { saveUnformatted, takeOverwritten } from "./saving.js";
import type { Typing } from "./typing.js";

const ATTEMPTS = 20;
const RELOAD_MS = 1500;
const ECHO_MS = 5000;
const OWN_WRITE_MS = 3000;
const POLL_MS = 20;

const bufferWrites = new vscode.EventEmitter<{ document: vscode.TextDocument; before: string; after: string }>();
/** Fires when an agent's write has changed a buffer, before that is saved, with the whole text around the edit. */
export const onDidWriteBuffer = bufferWrites.event;

/** The text that the agent built its own from. */
export interface Base {
  /** Undefined if the agent found no file. */
  text: string | undefined;
  /** It did not come through us, so the agent may be writing the disk as well. */
  fromDisk?: boolean;
}

/** Undefined means the disk as it is now. */
export type Basis = (document: vscode.TextDocument | undefined) => Base | undefined;

/** All of the window's writes and saves, one at a time for each file. */
export class Writer {
  private readonly queues = new Queues<string>();
  private readonly guards = new Map<string, AbortController>();

  constructor(private readonly typing: Typing) {}

  /** Resolves to the text that the file holds now. Rejects with the reason, and then has changed nothing. */
  async write(path: string, content: string, basis: Basis): Promise<string> {
    this.guards.get(path)?.abort();
    const text = await this.queues.run(path, async () => {
      const document = await findDocument(path);
      // The review may have merged and saved the agent's own write of this very text before its request got here.
      const overwritten = document && takeOverwritten(document);
      const absorbed = overwritten !== undefined && sameLines(overwritten, content);
      return this.attempt(path, content, absorbed ? () => ({ text: content, fromDisk: true }) : basis).finally(
        () => document && takeOverwritten(document),
      );
    });
    if (!sameLines(text, content)) this.guardAgainstEcho(path, content, text).catch(() => {});
    return text;
  }

  save(document: vscode.TextDocument): Promise<void> {
    const path = document.uri.fsPath;
    return this.queues.run(path, async () => {
      // The editor's own check misses a change that keeps the size, and otherwise raises an error over the prompt box.
      await this.typing.bases.settled(document);
      const disk = await readText(path);
      const origin = this.typing.bases.of(document);
      const diverged = disk !== undefined && origin !== undefined && !sameLines(disk.text, origin);
      if (diverged && !sameLines(disk.text, document.getText())) throw new Error(`${path} has also changed on disk.`);
      await saveUnformatted(document, { overwrite: diverged });
    });
  }

  /** Starts again whenever the user types between our look at the document and our change to it. */
  private async attempt(path: string, content: string, basis: Basis): Promise<string> {
    const { bases } = this.typing;
    await assertWritable(path);
    for (let round = 0; round < ATTEMPTS; round++) {
      const document = await findDocument(path);
      if (document) await bases.settled(document);
      const [version, shown = ""] = [document?.version, document?.getText()];
      const [dirty, origin] = document ? [bases.hasUnsavedText(document), bases.of(document)] : [];
      const disk = await readOnceWritten(path, content, [basis(document)?.text, origin]);
      const base = basis(document);
      const theirs = disk ? content.replace(/^\ufeff/, "") : content;

      // Some agents write the disk themselves as well, before, while or after they ask us to.
      const echoed = disk !== undefined && sameLines(disk.text, theirs);
      const diverged = disk !== undefined && origin !== undefined && !sameLines(disk.text, origin);
      let mine = disk?.text;
      if (dirty) mine = diverged && !echoed ? joined(path, origin, shown, disk.text) : shown;
      else if (echoed && base?.fromDisk && document && hasTab(document)) mine = shown;
      if (base && base.text === undefined && mine && !echoed) {
        throw new Error(`${path} was not written: it has been created since it was found missing. Read it first.`);
      }
      const ancestor = base?.text ?? (dirty && echoed ? origin : undefined) ?? disk?.text ?? mine;
      const merged = mine === undefined || ancestor === undefined ? theirs : joined(path, ancestor, mine, theirs);
      const text = disk ? withEndingsOf(disk.text, merged) : merged;
      const bytes = await encode(path, text, disk);

      if (document && (document.version !== version || bases.hasUnsavedText(document) !== dirty)) continue;
      if (document && dirty) {
        if (!(await editBuffer(document, text))) continue;
        await saveUnformatted(document, { overwrite: diverged || !base || base.fromDisk }).catch(async (error) => {
          const undone = merge(text, document.getText(), shown);
          if (undone.conflicts.length === 0) await editBuffer(document, undone.text);
          throw error;
        });
      } else {
        if (!disk?.bytes.equals(bytes)) await writeBytes(path, bytes);
        if (document && hasTab(document)) await bringUpToDate(document, shown, text);
      }
      return text;
    }
    throw new Error(`${path} was not written: the editor refused the change. The file may be read-only there.`);
  }

  /** If the agent's own write of `content` lands after ours, it drops the user's part of `text`, so we put that back. */
  private async guardAgainstEcho(path: string, content: string, text: string): Promise<void> {
    const guard = new AbortController();
    this.guards.set(path, guard);
    const document = await findDocument(path);
    // Once the user has saved or an agent has written again, `content` on disk could be what they want.
    const listener = vscode.workspace.onDidSaveTextDocument((which) => which === document && guard.abort());
    try {
      let checked: number | undefined;
      for (let waited = 0; waited < ECHO_MS && !guard.signal.aborted; waited += POLL_MS, await sleep(POLL_MS)) {
        const { mtimeMs, size } = await stat(path);
        if (mtimeMs === checked || size === 0) continue;
        checked = mtimeMs;
        const restored = await this.queues.run(path, async () => {
          const disk = await readText(path);
          if (!disk || guard.signal.aborted || !sameLines(disk.text, content)) return false;
          await this.attempt(path, text, () => undefined);
          return true;
        });
        if (restored) return;
      }
    } finally {
      if (this.guards.get(path) === guard) this.guards.delete(path);
      listener.dispose();
    }
  }
}

/** A clean document follows the disk only when a watcher tells it to, and no longer once the user types. */
async function bringUpToDate(document: vscode.TextDocument, shown: string, text: string): Promise<void> {
  let reloaded = sameLines(document.getText(), text);
  const listener = vscode.workspace.onDidChangeTextDocument((event) => {
    reloaded ||= event.document === document && sameLines(document.getText(), text);
  });
  try {
    const deadline = Date.now() + RELOAD_MS;
    while (!reloaded && !document.isDirty && Date.now() < deadline) await sleep(POLL_MS);
    for (let round = 0; round < ATTEMPTS && !reloaded; round++) {
      // If the file has moved on or the user typed on a changed line, the editor's own conflict handling takes over.
      if ((await readText(document.uri.fsPath))?.text !== text || reloaded || document.isClosed) return;
      const both = merge(shown, document.getText(), text);
      if (both.conflicts.length > 0) return;
      if (await editBuffer(document, both.text)) return await saveUnformatted(document, { overwrite: true });
    }
  } catch {
    // The disk has the text, and the editor reports a save that failed.
  } finally {
    listener.dispose();
  }
}

/** Waits while the disk holds only the start of `content`, which a merge would take for a deletion of the rest. */
async function readOnceWritten(
  path: string,
  content: string,
  known: (string | undefined)[],
): Promise<Decoded | undefined> {
  const texts = known.filter((text) => text !== undefined);
  const isHalfWritten = ({ bytes, text }: Decoded): boolean =>
    texts.length > 0 &&
    !texts.some((other) => sameLines(other, text)) &&
    bytes.length < Buffer.byteLength(content) &&
    bytes.equals(Buffer.from(content).subarray(0, bytes.length));
  for (const deadline = Date.now() + OWN_WRITE_MS; ; await sleep(POLL_MS)) {
    const disk = await readText(path);
    if (!disk || !isHalfWritten(disk) || Date.now() > deadline) return disk;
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
