// Tells the monitor what the editor knows: which files changed, and which of the changes are the user's own.
import { readFile } from "node:fs/promises";
import * as vscode from "vscode";
import type { Monitor } from "../../review/monitor.js";
import { realLocation, realPath } from "../../review/paths.js";
import { sameLines } from "../files/documents.js";
import { onDidWriteBuffer } from "../files/writer.js";
import { bytesOfBuffer, pathOf, type Buffers } from "./buffers.js";
import type { Tracker } from "./tracker.js";

/** An operation that fails is never reported as done. */
const OPERATION_MS = 30_000;
const MAX_LATEST = 64;
const MAX_LATEST_CHARS = 16 * 2 ** 20;

export function watchFiles(monitor: Monitor, buffers: Buffers, trackers: Map<string, Tracker>): vscode.Disposable {
  const { workspace } = vscode;
  const watcher = workspace.createFileSystemWatcher("**");
  const touch = (uri: vscode.Uri): void => {
    for (const tracker of trackers.values()) monitor.touch(tracker.names.real(uri.fsPath));
  };
  /** The text that a client write is about to save. */
  const written = new WeakMap<vscode.TextDocument, string>();

  /** A key pressed during a save misses the disk, so what was saved is one of the latest texts, the newest first. */
  const latest = new WeakMap<vscode.TextDocument, string[]>();

  return vscode.Disposable.from(
    watcher,
    watcher.onDidCreate(touch),
    watcher.onDidChange(touch),
    watcher.onDidDelete(touch),
    workspace.onDidOpenTextDocument((document) => monitor.touch(pathOf(document))),
    workspace.onDidChangeTextDocument(({ document, contentChanges }) => {
      const path = pathOf(document);
      if (!path || !(monitor.follows(path) || buffers.isBehind(document))) return;
      if (contentChanges.length > 0) {
        const text = document.getText();
        const room = Math.min(MAX_LATEST, MAX_LATEST_CHARS / text.length);
        latest.set(document, [text, ...(latest.get(document) ?? [])].slice(0, room));
      }
      monitor.touch(path);
      buffers.changed();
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
      const earlier = latest.get(document);
      if (earlier) latest.set(document, earlier.slice(0, 1));
      written.delete(document);
      if (!path || !monitor.follows(path) || (expected !== undefined && sameLines(expected, text))) return;
      buffers.changed();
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
