import type * as vscode from "vscode";
import type { ChatHandle, ToolServers } from "../../chats/ports.js";
import type { OpenChats } from "../features.js";

/** Returns the way to give a chat its MCP servers. They end with its signal. */
export function activateMcp(_context: vscode.ExtensionContext, _chats: OpenChats): (chat: ChatHandle) => ToolServers {
  return () => ({ list: async () => [] });
}
