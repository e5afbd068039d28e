import { mkdir } from "node:fs/promises";
import path from "node:path";
import * as vscode from "vscode";
import { Chat } from "../../chats/chat.js";
import type { ChatHost } from "../../chats/host.js";
import type { AgentDefinition } from "../../chats/ports.js";
import { ChatStore, type ChatRecord } from "../../chats/store/store.js";
import type { AgentCatalog } from "../agents.js";

export type Roots = [string, ...string[]];

/** The chats that are open in this window, each with its own agent process. */
export class ChatList {
  readonly store: ChatStore;
  private readonly chats = new Map<string, Chat>();
  private readonly opened = new vscode.EventEmitter<Chat>();
  private readonly closed = new vscode.EventEmitter<Chat>();
  private readonly deleted = new vscode.EventEmitter<string>();
  readonly onDidOpen = this.opened.event;
  readonly onDidClose = this.closed.event;
  readonly onDidDelete = this.deleted.event;

  constructor(
    private readonly storage: string,
    private readonly agents: AgentCatalog,
    private readonly host: () => ChatHost,
  ) {
    this.store = new ChatStore(path.join(storage, "chats"));
  }

  get all(): Chat[] {
    return [...this.chats.values()];
  }

  get(id: string | undefined): Chat | undefined {
    return id === undefined ? undefined : this.chats.get(id);
  }

  /** The workspace's folders, starting with `first` or else with the active file's. With none, a scratch folder. */
  async roots(first?: vscode.WorkspaceFolder): Promise<Roots> {
    const file = vscode.window.activeTextEditor?.document.uri;
    const working = (first ?? (file && vscode.workspace.getWorkspaceFolder(file)))?.uri.fsPath;
    const folders = vscode.workspace.workspaceFolders?.filter(({ uri }) => uri.scheme === "file") ?? [];
    const paths = folders.map(({ uri }) => uri.fsPath);
    const [cwd, ...others] = paths.toSorted((a, b) => Number(b === working) - Number(a === working));
    if (cwd) return [cwd, ...others];
    const scratch = path.join(this.storage, "scratch");
    await mkdir(scratch, { recursive: true });
    return [scratch];
  }

  add(record: ChatRecord, agent: AgentDefinition = this.agents.byName(record.meta.agent)): Chat {
    const chat = new Chat(agent, record, this.store.folderOf(record.meta.id), this.host());
    const folder = vscode.workspace.workspaceFolders?.find(({ uri }) => uri.fsPath === chat.roots[0]);
    if (!folder || chat.roots.length > 1)
      chat.conversation.update({ folder: folder?.name ?? path.basename(chat.roots[0]) });
    this.chats.set(chat.id, chat);
    this.opened.fire(chat);
    return chat;
  }

  async open(id: string): Promise<Chat> {
    const record = this.chats.has(id) ? undefined : await this.store.load(id);
    return this.chats.get(id) ?? (record ? this.add(record) : this.open(id));
  }

  /** A chat in which nothing was said or typed leaves nothing behind. */
  async close(chat: Chat): Promise<void> {
    if (!this.chats.delete(chat.id)) return;
    this.closed.fire(chat);
    await chat.close();
    if (chat.recorder.isBlank()) await this.delete(chat.id);
  }

  async delete(id: string): Promise<void> {
    const chat = this.chats.get(id);
    await this.store.delete(id, chat && this.close(chat));
    this.deleted.fire(id);
  }

  /** For the end of the window: the chats count as open still, and come back with it. */
  async shutDown(): Promise<void> {
    await Promise.allSettled(this.all.map((chat) => chat.close()));
  }
}
