import * as vscode from "vscode";
import { fileDocuments, sameLines } from "./documents.js";
import { readText } from "./encoding.js";

interface Base {
  text: string;
  version?: number;
  previous?: string;
  /** The document held more than this when it was saved. */
  overtaken?: boolean;
}

/** Knows the text that each document last shared with its file, whatever the disk has done since. */
export class Bases implements vscode.Disposable {
  private readonly bases = new WeakMap<vscode.TextDocument, Base>();
  private readonly reads = new WeakMap<vscode.TextDocument, Promise<unknown>>();
  private readonly listeners = vscode.Disposable.from(
    vscode.workspace.onDidOpenTextDocument((document) => this.bases.has(document) || this.meet(document)),
    vscode.workspace.onDidSaveTextDocument((document) => this.askDisk(document)),
    vscode.workspace.onDidChangeTextDocument(({ document, contentChanges }) => {
      const known = this.bases.get(document);
      if (document.uri.scheme !== "file") return;
      if (!document.isDirty) {
        const previous = contentChanges.length > 0 ? known?.text : undefined;
        this.bases.set(document, { text: document.getText(), version: document.version, previous });
      } else if (known?.version === document.version && known.previous !== undefined) {
        // The first key is reported before the dirty flag, and so looked like a reload.
        this.set(document, known.previous);
      }
    }),
  );

  constructor() {
    for (const document of fileDocuments()) this.meet(document);
  }

  of(document: vscode.TextDocument): string | undefined {
    return this.bases.get(document)?.text;
  }

  /** `isDirty` turns false at each save, even if a key that was pressed during the save missed the disk. */
  hasUnsavedText(document: vscode.TextDocument): boolean {
    return document.isDirty || this.bases.get(document)?.overtaken === true;
  }

  /** Resolves once the answers take the latest save into account. */
  async settled(document: vscode.TextDocument): Promise<void> {
    await this.reads.get(document);
  }

  set(document: vscode.TextDocument, text: string): void {
    this.bases.set(document, { text });
  }

  dispose(): void {
    this.listeners.dispose();
  }

  private meet(document: vscode.TextDocument): void {
    if (document.isDirty) this.askDisk(document);
    else if (document.uri.scheme === "file") this.set(document, document.getText());
  }

  private askDisk(document: vscode.TextDocument): void {
    if (document.uri.scheme !== "file") return;
    const shown = document.getText();
    if (document.isDirty) this.bases.delete(document);
    else this.set(document, shown);
    const assumed = this.bases.get(document);
    const reading = readText(document.uri.fsPath).then((disk) => {
      if (!disk || this.bases.get(document) !== assumed) return;
      this.bases.set(document, sameLines(disk.text, shown) ? { text: shown } : { text: disk.text, overtaken: true });
    });
    this.reads.set(
      document,
      reading.catch(() => {}),
    );
  }
}
