// Open documents, as the review needs them: what the user has typed, and whether each has followed its file.
import * as vscode from "vscode";
import { contentOf, MAX_TEXT_BYTES } from "../../review/content.js";
import { recordContent, type FileRecord } from "../../review/file-record.js";
import { currentOf } from "../../review/history.js";
import { merge, withEndingsOf } from "../../review/merge.js";
import type { EditorFiles } from "../../review/monitor.js";
import { readBytes } from "../../system/files.js";
import { realPath } from "../../system/paths.js";
import { Bases } from "../files/bases.js";
import { fileDocuments, sameLines, setText } from "../files/documents.js";
import { decode, encode, readText } from "../files/encoding.js";
import { saveUnformatted } from "../files/saving.js";

const MERGE_ATTEMPTS = 10;
const MAX_LATEST = 200;
const MAX_LATEST_CHARS = 16 * 2 ** 20;

/** A file has moved on to `disk`, while its document still rests on `base`. */
interface Lag {
  base: string;
  disk: string;
  /** `foreign` changes are not an agent's or an undo's, and are left to the editor's own handling. */
  state: "mergeable" | "conflict" | "foreign";
}

const realPaths = new WeakMap<vscode.TextDocument, string>();

export function pathOf(document: vscode.TextDocument): string {
  if (document.uri.scheme !== "file") return "";
  if (!realPaths.has(document)) realPaths.set(document, realPath(document.uri.fsPath));
  return realPaths.get(document)!;
}

/** The bytes that saving `text` gives. If the disk holds one of the `earlier` texts, that one is what was saved. */
export async function bytesOfBuffer(
  document: vscode.TextDocument,
  text: string,
  earlier: string[] = [],
): Promise<Uint8Array> {
  const path = document.uri.fsPath;
  try {
    const disk = await readText(path);
    if (disk && [text, ...earlier].some((version) => sameLines(disk.text, version))) return disk.bytes;
    return await encode(path, withEndingsOf(disk?.text ?? "", text), disk);
  } catch {
    return vscode.workspace.encode(text, { encoding: document.encoding });
  }
}

const textOf = async (document: vscode.TextDocument, read: () => Buffer): Promise<string> =>
  (await decode(document.uri.fsPath, read())).text;

export class Buffers implements EditorFiles, vscode.Disposable {
  private readonly changes = new vscode.EventEmitter<void>();
  /** Fires when what `withTyping`, `isBehind` or `inConflict` say may have changed. */
  readonly onDidChange = this.changes.event;
  private readonly bases = new Bases();
  /** The newest first. */
  private readonly latest = new WeakMap<vscode.TextDocument, string[]>();
  private readonly lags = new WeakMap<vscode.TextDocument, Lag>();
  private readonly typed = new WeakMap<
    FileRecord,
    { document: vscode.TextDocument; version: number; view: FileRecord }
  >();

  isDirty(path: string): boolean {
    return !!this.dirtyAt(path);
  }

  /** Notes the texts that typing goes through: a save may be reported long after it took one of them. */
  edited({ document, contentChanges }: vscode.TextDocumentChangeEvent): void {
    if (document.isDirty) {
      const text = document.getText();
      const room = Math.min(MAX_LATEST, MAX_LATEST_CHARS / text.length);
      this.latest.set(document, [text, ...(this.latest.get(document) ?? [])].slice(0, room));
    } else if (contentChanges.length > 0) this.latest.delete(document);
    this.changed();
  }

  /** Returns the texts that the save can have written. Of them, only the newest can be written again. */
  saved(document: vscode.TextDocument): string[] {
    const texts = this.latest.get(document) ?? [];
    this.latest.set(document, texts.slice(0, 1));
    this.changed();
    return texts;
  }

  async wasTyped(path: string, read: () => Buffer): Promise<boolean> {
    for (const document of fileDocuments().filter((open) => pathOf(open) === path)) {
      const texts = [...(this.latest.get(document) ?? []), ...(document.isDirty ? [document.getText()] : [])];
      const disk = texts.length > 0 ? await textOf(document, read).catch(() => undefined) : undefined;
      if (disk !== undefined && texts.some((text) => sameLines(disk, text))) return true;
    }
    return false;
  }

  async save(paths: string[]): Promise<void> {
    for (const document of paths.flatMap((path) => this.dirtyAt(path) ?? [])) {
      // What cannot be saved stays in the buffer, and is merged with whatever the disk gets.
      if (!this.isBehind(document)) await saveUnformatted(document).catch(() => {});
    }
  }

  async diskChanged(path: string, read: () => Buffer, ours: boolean): Promise<void> {
    for (const document of fileDocuments().filter((open) => pathOf(open) === path)) {
      // What is not text has nothing to merge.
      const disk = await textOf(document, read).catch(() => undefined);
      await this.bases.settled(document);
      const base = this.bases.of(document);
      if (disk === undefined || base === undefined || sameLines(base, disk)) this.lags.delete(document);
      else this.lags.set(document, { base, disk, state: ours ? "mergeable" : "foreign" });
      this.changed();
    }
  }

  async merge(path: string): Promise<void> {
    const document = this.dirtyAt(path);
    if (document) await this.catchUp(document);
  }

  /** A text of the document, with what its file has got since they parted. */
  withDisk(document: vscode.TextDocument, text: string): string {
    const lag = this.lagOf(document);
    const both = lag && merge(lag.base, text, lag.disk);
    return both?.conflicts.length === 0 ? both.text : text;
  }

  /** Whether `catchUp` has work to do. */
  canCatchUp(document: vscode.TextDocument): boolean {
    return this.bases.hasUnsavedText(document) && this.lagOf(document)?.state === "mergeable";
  }

  /** Merges what an agent or an undo did to the file into unsaved text, and saves the two, unless they conflict. */
  async catchUp(document: vscode.TextDocument): Promise<void> {
    for (let attempt = 0; attempt < MERGE_ATTEMPTS && this.canCatchUp(document); attempt++) {
      const onDisk = await readText(document.uri.fsPath).catch(() => undefined);
      const lag = this.lagOf(document);
      if (!lag || onDisk?.text !== lag.disk || !this.bases.hasUnsavedText(document)) return;
      const { text, conflicts } = merge(lag.base, document.getText(), lag.disk);
      if (conflicts.length > 0) lag.state = "conflict";
      else if (await setText(document, text)) {
        this.bases.set(document, lag.disk);
        // Left unsaved, the editor would later refuse to save it over the newer file.
        const unchanged = (await readBytes(document.uri.fsPath).catch(() => undefined))?.equals(onDisk.bytes);
        if (unchanged) await saveUnformatted(document, { overwrite: true }).catch(() => {});
      }
      this.changed();
    }
  }

  private changed(): void {
    this.changes.fire();
  }

  isBehind(document: vscode.TextDocument): boolean {
    return !!this.lagOf(document);
  }

  inConflict(document: vscode.TextDocument): boolean {
    return this.bases.hasUnsavedText(document) && this.lagOf(document)?.state === "conflict";
  }

  /** The record as it would be if the document were saved. */
  async withTyping(record: FileRecord, document: vscode.TextDocument): Promise<FileRecord> {
    const shape = currentOf(record.shapes);
    if (!this.bases.hasUnsavedText(document) || this.isBehind(document) || shape.type !== "text") return record;
    const { version } = document;
    const known = this.typed.get(record);
    if (known?.document === document && known.version === version) return known.view;
    const text = document.getText();
    if (text.length > MAX_TEXT_BYTES) return record;
    const bytes = Buffer.from(await bytesOfBuffer(document, text));
    const view = recordContent(record, contentOf({ type: "file", hash: "", mode: shape.mode }, bytes), "outside");
    this.typed.set(record, { document, version, view });
    return view;
  }

  dispose(): void {
    this.changes.dispose();
    this.bases.dispose();
  }

  /** A reload, a save or a merge gives the document another base, which ends its lag. */
  private lagOf(document: vscode.TextDocument): Lag | undefined {
    const lag = this.lags.get(document);
    return lag?.base === this.bases.of(document) ? lag : undefined;
  }

  private dirtyAt(path: string): vscode.TextDocument | undefined {
    return vscode.workspace.textDocuments.find(
      (document) => this.bases.hasUnsavedText(document) && pathOf(document) === path,
    );
  }
}
