import * as vscode from "vscode";
import { fileDocuments } from "../files/documents.js";
import { readText } from "../files/encoding.js";

/** Knows the text that each document last shared with its file, whatever the disk has done since. */
export class Bases implements vscode.Disposable {
  private readonly bases = new WeakMap<vscode.TextDocument, { text: string; version?: number; previous?: string }>();
  private readonly listeners = vscode.Disposable.from(
    vscode.workspace.onDidOpenTextDocument((document) => this.bases.has(document) || this.meet(document)),
    vscode.workspace.onDidSaveTextDocument((document) => this.meet(document)),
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

  set(document: vscode.TextDocument, text: string): void {
    this.bases.set(document, { text });
  }

  dispose(): void {
    this.listeners.dispose();
  }

  private meet(document: vscode.TextDocument): void {
    if (document.uri.scheme !== "file") return;
    if (!document.isDirty) return this.set(document, document.getText());
    this.bases.delete(document);
    void readText(document.uri.fsPath).then(
      (disk) => disk && !this.bases.has(document) && this.set(document, disk.text),
      () => {},
    );
  }
}
