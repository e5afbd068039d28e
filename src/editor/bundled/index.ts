import type * as vscode from "vscode";
import type { AgentDefinition, ChatHandle } from "../../chats/ports.js";
import type { AgentLaunch } from "../../client/launch.js";
import type { OpenChats } from "../features.js";

export interface BundledAgents {
  /** The coding agent, with the id `gangway`. */
  codingAgent: AgentDefinition;
  /** The scripted tour. It is not in the picker, but its stored chats reopen. */
  tour: AgentDefinition;
  /** Serves a user's ADK agent from an absolute path. */
  launchFile(file: string, env: Record<string, string> | undefined, chat: ChatHandle): Promise<AgentLaunch>;
}

export function activateBundledAgents(_context: vscode.ExtensionContext, _chats: OpenChats): BundledAgents {
  const launch = (): Promise<AgentLaunch> => Promise.reject(new Error("Not built yet."));
  return {
    codingAgent: { id: "gangway", name: "Gangway", launch },
    tour: { id: "gangway-tour", name: "Tour", launch },
    launchFile: launch,
  };
}
