import * as vscode from "vscode";
import { FileIndex, type Exclusions } from "./file-index.js";

const SETTINGS = ["files.exclude", "search.exclude", "search.useIgnoreFiles"];

/** An index for each root that has been asked for, kept current by the editor's file watcher. */
export class WorkspaceFiles implements vscode.Disposable {
  private readonly indexes = new Map<string, FileIndex>();
  private readonly watchers: vscode.Disposable[] = [];
  private readonly settings = vscode.workspace.onDidChangeConfiguration((event) => {
    if (SETTINGS.some((name) => event.affectsConfiguration(name))) this.clear();
  });

  of(root: string): FileIndex {
    let index = this.indexes.get(root);
    if (!index) {
      this.indexes.set(root, (index = this.watch(vscode.Uri.file(root), root)));
      void index.refresh();
    }
    return index;
  }

  dispose(): void {
    this.settings.dispose();
    this.clear();
  }

  private watch(folder: vscode.Uri, root: string): FileIndex {
    const index = new FileIndex(root, exclusionsOf(folder));
    const watcher = vscode.workspace.createFileSystemWatcher(new vscode.RelativePattern(folder, "**"));
    watcher.onDidCreate(({ fsPath }) => index.touch(fsPath));
    watcher.onDidDelete(({ fsPath }) => index.touch(fsPath));
    watcher.onDidChange(({ fsPath }) => fsPath.endsWith("ignore") && index.touch(fsPath));
    this.watchers.push(watcher);
    return index;
  }

  private clear(): void {
    for (const watcher of this.watchers.splice(0)) watcher.dispose();
    this.indexes.clear();
  }
}

/** What Quick Open leaves out. */
function exclusionsOf(folder: vscode.Uri): Exclusions {
  const settings = vscode.workspace.getConfiguration(undefined, folder);
  const globs = { ...settings.get<object>("files.exclude"), ...settings.get<object>("search.exclude") };
  return {
    globs: Object.entries(globs).flatMap(([glob, on]) => (on === true && glob ? glob.replace(/(.)\/$/, "$1") : [])),
    useIgnoreFiles: settings.get("search.useIgnoreFiles", true),
  };
}
