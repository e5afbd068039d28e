import * as vscode from "vscode";
import { Bases } from "./bases.js";

/** Knows when each file was last edited in this window, and which text each document started from. */
export class Typing implements vscode.Disposable {
  readonly bases = new Bases();
  private clock = 0;
  private readonly editedAt = new Map<string, number>();
  private readonly listener = vscode.workspace.onDidChangeTextDocument(({ document }) => {
    if (document.isDirty && document.uri.scheme === "file") this.editedAt.set(document.uri.fsPath, ++this.clock);
  });

  get now(): number {
    return this.clock;
  }

  editedSince(path: string, moment: number): boolean {
    return (this.editedAt.get(path) ?? 0) > moment;
  }

  dispose(): void {
    this.bases.dispose();
    this.listener.dispose();
  }
}
