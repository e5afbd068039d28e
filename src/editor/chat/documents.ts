import { randomUUID } from "node:crypto";
import path from "node:path";
import * as vscode from "vscode";

/** Read-only documents under one scheme, for texts that are in no file. */
export class Documents implements vscode.TextDocumentContentProvider {
  private readonly texts = new Map<string, string>();
  private readonly passing = new Set<string>();

  constructor(
    subscriptions: vscode.Disposable[],
    readonly scheme: string,
  ) {
    subscriptions.push(
      vscode.workspace.registerTextDocumentContentProvider(scheme, this),
      vscode.workspace.onDidCloseTextDocument(({ uri }) => {
        if (uri.scheme === scheme && this.passing.delete(uri.query)) this.remove(uri);
      }),
    );
  }

  /** `file` gives the document its name and language. It is kept until `remove`. */
  add(file: string, text: string): vscode.Uri {
    const query = randomUUID();
    this.texts.set(query, text);
    return vscode.Uri.file(path.resolve("/", file)).with({ scheme: this.scheme, query });
  }

  /** The same, kept until the document closes. */
  addPassing(file: string, text: string): vscode.Uri {
    const uri = this.add(file, text);
    this.passing.add(uri.query);
    return uri;
  }

  remove(uri: vscode.Uri): void {
    this.texts.delete(uri.query);
  }

  provideTextDocumentContent(uri: vscode.Uri): string {
    return this.texts.get(uri.query) ?? "This text is no longer held. Open it again from the chat.";
  }
}
