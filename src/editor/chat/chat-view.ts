import type * as vscode from "vscode";
import type { Chat } from "../../chats/chat.js";
import { Feed } from "../../chats/feed.js";
import type { Unsubscribe } from "../../thread/emitter.js";
import { Intent, type HostMessage } from "../../thread/messages.js";
import { loadPage } from "./page.js";

export interface ViewListener {
  /** The page has loaded, or loaded again, and holds nothing. */
  ready(view: ChatView): void;
  intent(view: ChatView, chat: Chat, intent: Intent): void;
}

/** The host's end of one chat webview, in the side panel or an editor tab. */
export class ChatView {
  chat: Chat | undefined;
  private feed: Feed | undefined;
  private stopInserts: Unsubscribe | undefined;
  private isReady = false;
  /** What was asked of the page before it could listen. */
  private postponed: HostMessage[] = [];
  private readonly messages: vscode.Disposable;

  constructor(
    private readonly webview: vscode.Webview,
    extensionUri: vscode.Uri,
    private readonly listener: ViewListener,
  ) {
    this.messages = webview.onDidReceiveMessage((message: unknown) => this.receive(message));
    loadPage(webview, extensionUri, "chat");
  }

  bind(chat: Chat): void {
    if (chat === this.chat) return;
    this.chat = chat;
    this.start();
  }

  post(message: HostMessage): void {
    if (!this.feed) return void this.postponed.push(message);
    if (message.type === "reveal") this.feed.catchUp();
    void this.webview.postMessage(message);
  }

  dispose(): void {
    this.stop();
    this.isReady = false;
    this.messages.dispose();
  }

  private receive(message: unknown): void {
    const intent = Intent.safeParse(message).data;
    if (intent?.type === "ready") {
      this.isReady = true;
      this.start();
      this.listener.ready(this);
    } else if (intent && this.chat) this.listener.intent(this, this.chat, intent);
  }

  private start(): void {
    this.stop();
    const { chat } = this;
    if (!chat || !this.isReady) return;
    this.feed = new Feed(chat.conversation, chat.composer.draft, (message) => void this.webview.postMessage(message));
    this.stopInserts = chat.composer.onInsert((text) => this.post({ type: "insert", text }));
    for (const message of this.postponed.splice(0)) this.post(message);
  }

  private stop(): void {
    this.feed?.dispose();
    this.feed = undefined;
    this.stopInserts?.();
  }
}
