import type * as vscode from "vscode";
import type { AgentDefinition } from "../../chats/ports.js";
import type { Agents, OpenChats } from "../features.js";

export interface RegistryAgents {
  /** The agent of a `{ "type": "registry" }` entry. Its first launch installs it. Needs no network. */
  define(id: string, env: Record<string, string> | undefined): Promise<AgentDefinition>;
}

export function activateRegistry(
  _context: vscode.ExtensionContext,
  _chats: OpenChats,
  _agents: Agents,
): RegistryAgents {
  return { define: async (id) => ({ id, name: id, launch: () => Promise.reject(new Error("Not built yet.")) }) };
}
