import * as vscode from "vscode";
import type { ChatHandle } from "../../chats/ports.js";
import type { Mention } from "../../thread/state.js";
import type { OpenChats } from "../features.js";

/** What the user can hand to an agent. Each `attach…` ends in `chat.attach`. */
export interface ContextSources {
  /** Names the editor's selection, such as `app.ts:3-9`. */
  readonly selection: string | undefined;
  readonly onDidChangeSelection: vscode.Event<void>;
  mentions(chat: ChatHandle, query: string): Promise<Mention[]>;
  attachMention(chat: ChatHandle, id: string): Promise<void>;
  attachSelection(chat: ChatHandle): void;
  attachUris(chat: ChatHandle, uris: string[]): Promise<void>;
  attachData(chat: ChatHandle, name: string, mimeType: string, base64: string): void;
}

export function activateContext(_context: vscode.ExtensionContext, _chats: OpenChats): ContextSources {
  return {
    selection: undefined,
    onDidChangeSelection: new vscode.EventEmitter<void>().event,
    mentions: async () => [],
    async attachMention() {},
    attachSelection() {},
    async attachUris() {},
    attachData() {},
  };
}
