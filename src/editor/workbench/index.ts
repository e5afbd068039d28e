import type * as vscode from "vscode";
import type { ChatHandle } from "../../chats/ports.js";
import type { AgentLaunch } from "../../client/launch.js";
import type { Agents, OpenChats } from "../features.js";

export interface Workbench {
  /** Opens the inspector at the messages behind a chat entry. */
  inspect(chat: ChatHandle, entryId: string): Promise<void>;
  /** The last word on each launch, so that a chat can run under the debugger. */
  adjustLaunch(chat: ChatHandle, launch: AgentLaunch): AgentLaunch;
}

export function activateWorkbench(_context: vscode.ExtensionContext, _chats: OpenChats, _agents: Agents): Workbench {
  return { async inspect() {}, adjustLaunch: (_, launch) => launch };
}
