import * as vscode from "vscode";
import type { Attachment } from "../../thread/entries.js";
import { fromRange, rangeName } from "./attachments.js";

/** The selection of the last text editor, which stays on offer while a chat's tab has the focus. */
export class EditorSelection implements vscode.Disposable {
  name: string | undefined;
  private editor: vscode.TextEditor | undefined;
  private readonly changed = new vscode.EventEmitter<void>();
  readonly onDidChange = this.changed.event;
  private readonly listeners = vscode.Disposable.from(
    this.changed,
    vscode.window.onDidChangeActiveTextEditor(() => this.update()),
    vscode.window.onDidChangeVisibleTextEditors(() => this.update()),
    vscode.window.onDidChangeTextEditorSelection(() => this.update()),
  );

  constructor() {
    this.update();
  }

  attachments(): Attachment[] {
    return this.editor ? selectedIn(this.editor) : [];
  }

  dispose(): void {
    this.listeners.dispose();
  }

  private update(): void {
    const { activeTextEditor, visibleTextEditors } = vscode.window;
    const editor = (this.editor = activeTextEditor ?? visibleTextEditors.find((visible) => visible === this.editor));
    const [first, ...others] = editor?.selections.filter(({ isEmpty }) => !isEmpty) ?? [];
    const name = editor && first && rangeName(editor.document, first) + (others.length > 0 ? ` +${others.length}` : "");
    if (name === this.name) return;
    this.name = name;
    this.changed.fire();
  }
}

export function selectedIn({ document, selections }: vscode.TextEditor): Attachment[] {
  return selections.filter(({ isEmpty }) => !isEmpty).map((range) => fromRange(document, range));
}
