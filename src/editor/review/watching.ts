// Tells the monitor what the editor knows: which files changed, and which of the changes are the user's own.
import { readFile } from "node:fs/promises";
import * as vscode from "vscode";
import type { Monitor } from "../../review/monitor.js";
import { realLocation, realPath } from "../../system/paths.js";
import { sameLines } from "../files/documents.js";
import { onDidWriteBuffer } from "../files/writer.js";
import { bytesOfBuffer, pathOf, type Buffers } from "./buffers.js";
import type { Tracker } from "./tracker.js";

/** An operation that fails is never reported as done. */
const OPERATION_MS = 30_000;

export function watchFiles(monitor: Monitor, buffers: Buffers, trackers: Map<string, Tracker>): vscode.Disposable {
  const { workspace } = vscode;
  const watcher = workspace.createFileSystemWatcher("**");
  const touch = (uri: vscode.Uri): void => {
    for (const tracker of trackers.values()) monitor.touch(tracker.names.real(uri.fsPath));
  };
  /** The text that a client write is about to save. */
  const written = new WeakMap<vscode.TextDocument, string>();

  return vscode.Disposable.from(
    watcher,
    watcher.onDidCreate(touch),
    watcher.onDidChange(touch),
    watcher.onDidDelete(touch),
    workspace.onDidOpenTextDocument((document) => monitor.touch(pathOf(document))),
    workspace.onDidChangeTextDocument((event) => {
      const { document } = event;
      const path = pathOf(document);
      // A reload counts even in a file that nobody follows now: it ends what was typed before.
      if (!path || !(monitor.follows(path) || buffers.isBehind(document) || !document.isDirty)) return;
      monitor.touch(path);
      buffers.edited(event);
      if (buffers.canCatchUp(document)) void monitor.exclusive(() => buffers.catchUp(document)).catch(() => {});
    }),
    onDidWriteBuffer(({ document, before, after }) => {
      const writer = [...trackers.values()].find((tracker) => tracker.isWriting);
      if (!writer) return;
      monitor.report(pathOf(document), bytesOfBuffer(document, buffers.withDisk(document, before)), "user");
      monitor.report(pathOf(document), bytesOfBuffer(document, after), writer.review);
      written.set(document, after);
    }),
    workspace.onDidSaveTextDocument((document) => {
      const [path, text, expected] = [pathOf(document), document.getText(), written.get(document)];
      const earlier = buffers.saved(document);
      written.delete(document);
      if (!path || !monitor.follows(path) || (expected !== undefined && sameLines(expected, text))) return;
      monitor.report(path, bytesOfBuffer(document, text, earlier), "user");
    }),
    workspace.onDidSaveNotebookDocument(({ uri }) => {
      const path = uri.scheme === "file" ? realPath(uri.fsPath) : "";
      if (monitor.follows(path)) monitor.report(path, readFile(path), "user");
    }),
    watchOperations(monitor, trackers),
  );
}

/** Creating, deleting and renaming in the Explorer or by a refactoring. */
function watchOperations(monitor: Monitor, trackers: Map<string, Tracker>): vscode.Disposable {
  const { workspace } = vscode;
  const holds = new Map<string, { path: string }>();
  const release = (hold: { path: string } | undefined): void => {
    if (hold) monitor.userPaths.delete(hold);
  };
  const begin = (uris: readonly vscode.Uri[]): void => {
    for (const uri of uris) {
      const hold = { path: realLocation(uri.fsPath) };
      monitor.userPaths.add(hold);
      holds.set(uri.fsPath, hold);
      setTimeout(() => release(hold), OPERATION_MS).unref();
    }
  };
  const end = async (uris: readonly vscode.Uri[]): Promise<void> => {
    const ended = uris.map((uri) => holds.get(uri.fsPath));
    for (const uri of uris) holds.delete(uri.fsPath);
    const reviews = [...trackers.values()].map(({ review }) => review);
    const concerned = reviews.filter((review) => review.activity.isActive || review.ledger.records.size > 0);
    await Promise.all(concerned.map((review) => review.run(() => review.sweep(false))));
    ended.forEach(release);
  };
  const both = (files: vscode.FileRenameEvent["files"]): vscode.Uri[] =>
    files.flatMap(({ oldUri, newUri }) => [oldUri, newUri]);

  return vscode.Disposable.from(
    workspace.onWillCreateFiles(({ files }) => begin(files)),
    workspace.onWillDeleteFiles(({ files }) => begin(files)),
    workspace.onWillRenameFiles(({ files }) => begin(both(files))),
    workspace.onDidCreateFiles(({ files }) => end(files)),
    workspace.onDidDeleteFiles(({ files }) => end(files)),
    workspace.onDidRenameFiles(({ files }) => {
      for (const { oldUri, newUri } of files) {
        const from = holds.get(oldUri.fsPath)?.path ?? realLocation(oldUri.fsPath);
        for (const { review } of trackers.values()) review.move(from, realLocation(newUri.fsPath));
      }
      return end(both(files));
    }),
  );
}
