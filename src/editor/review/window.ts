// The parts of the review that all the chats of a window share.
import path from "node:path";
import * as vscode from "vscode";
import type { ChatHandle } from "../../chats/ports.js";
import { Ledger } from "../../review/ledger.js";
import { Monitor } from "../../review/monitor.js";
import { Store } from "../../review/store.js";
import { realPath } from "../../system/paths.js";
import { onAbort } from "../../system/signals.js";
import type { OpenChats } from "../features.js";
import { Buffers } from "./buffers.js";
import { Comments } from "./comments.js";
import { Marks } from "./marks.js";
import { Originals } from "./originals.js";
import { Tracker } from "./tracker.js";
import { watchFiles } from "./watching.js";

const PRUNE_DELAY_MS = 120_000;

export class ReviewWindow {
  readonly trackers = new Map<string, Tracker>();
  readonly buffers = new Buffers();
  readonly monitor: Monitor;
  readonly marks: Marks;
  readonly originals: Originals;
  readonly comments: Comments;

  constructor(
    context: vscode.ExtensionContext,
    private readonly chats: OpenChats,
  ) {
    const store = new Store(realPath(path.join(context.globalStorageUri.fsPath, "review")));
    this.monitor = new Monitor(store, this.buffers);
    this.marks = new Marks(this.trackers, this.buffers);
    this.originals = new Originals(this.trackers, store);
    this.comments = new Comments(this.trackers, chats, context.workspaceState);
    const pruning = setTimeout(() => void store.prune().catch(() => {}), PRUNE_DELAY_MS);
    context.subscriptions.push(
      this.buffers,
      this.monitor,
      this.marks,
      this.originals,
      this.comments,
      watchFiles(this.monitor, this.buffers, this.trackers),
      this.buffers.onDidChange(() => this.trackers.forEach((tracker) => tracker.refresh())),
      new vscode.Disposable(() => clearTimeout(pruning)),
    );
  }

  track(chat: ChatHandle): Tracker {
    const tracker = new Tracker(chat, {
      monitor: this.monitor,
      buffers: this.buffers,
      commentCount: () => this.comments.countOf(chat.id),
      sendComments: () => this.comments.send(chat.id),
      reveal: () => void this.chats.show(chat),
      open: (file) => this.originals.open(tracker, file),
      shown: () => this.redraw(),
    });
    this.trackers.set(chat.id, tracker);
    this.comments.restore(chat.id);
    onAbort(chat.signal, () => {
      tracker.dispose();
      this.trackers.delete(chat.id);
      this.comments.hide(chat.id);
      this.redraw();
    });
    return tracker;
  }

  forget(chatId: string): void {
    this.comments.discard(chatId);
    void this.monitor.exclusive(async () => this.monitor.store.remove(Ledger.folderOf(chatId))).catch(() => {});
  }

  private redraw(): void {
    this.marks.redraw();
    this.originals.refresh();
    this.comments.refresh();
  }
}
