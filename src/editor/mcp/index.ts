import type * as vscode from "vscode";
import type { ChatHandle, ToolServers } from "../../chats/ports.js";
import { registerCommands } from "../commands.js";
import type { OpenChats } from "../features.js";
import type { WindowServers } from "./window-servers.js";

/** Returns the way to give a chat its MCP servers. They end with its signal. */
export function activateMcp(context: vscode.ExtensionContext, chats: OpenChats): (chat: ChatHandle) => ToolServers {
  let loading: Promise<WindowServers> | undefined;
  const load = (): Promise<WindowServers> =>
    (loading ??= import("./window-servers.js").then(({ WindowServers }) => new WindowServers(context)));

  context.subscriptions.push(
    registerCommands({
      mcpServers: async () => (await load()).pick(chats.active ?? (await chats.show())),
      forgetMcpInputs: async () => (await load()).forget(),
    }),
  );
  return (chat) => ({ list: async (agent, signal) => (await load()).of(chat).list(agent, signal) });
}
