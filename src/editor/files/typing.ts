import * as vscode from "vscode";
import { fileDocuments } from "./documents.js";
import { readText } from "./encoding.js";

/** Knows when each file was last edited in this window, and which text each dirty document started from. */
export class Typing implements vscode.Disposable {
  private clock = 0;
  private readonly editedAt = new Map<string, number>();
  private readonly origins = new WeakMap<vscode.TextDocument, Promise<string | undefined>>();
  private readonly listeners = vscode.Disposable.from(
    vscode.workspace.onDidOpenTextDocument((document) => this.note(document)),
    vscode.workspace.onDidChangeTextDocument(({ document }) => this.note(document)),
    vscode.workspace.onDidSaveTextDocument((document) => {
      this.origins.delete(document);
      this.note(document);
    }),
  );

  constructor() {
    for (const document of fileDocuments()) this.note(document);
  }

  get now(): number {
    return this.clock;
  }

  editedSince(path: string, moment: number): boolean {
    return (this.editedAt.get(path) ?? 0) > moment;
  }

  /** What the disk held when the document became dirty. */
  async originOf(document: vscode.TextDocument): Promise<string | undefined> {
    return this.origins.get(document);
  }

  dispose(): void {
    this.listeners.dispose();
  }

  private note(document: vscode.TextDocument): void {
    if (document.uri.scheme !== "file") return;
    if (!document.isDirty) return void this.origins.delete(document);
    this.editedAt.set(document.uri.fsPath, ++this.clock);
    if (this.origins.has(document)) return;
    const origin = readText(document.uri.fsPath).catch(() => undefined);
    this.origins.set(
      document,
      origin.then((disk) => disk?.text),
    );
  }
}
