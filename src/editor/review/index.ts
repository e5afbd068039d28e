import type * as vscode from "vscode";
import type { ChangeTracker, ChatHandle } from "../../chats/ports.js";
import type { OpenChats } from "../features.js";

/** Returns the way to follow a chat's changes. Each tracker ends with its chat's signal. */
export function activateReview(
  _context: vscode.ExtensionContext,
  _chats: OpenChats,
): (chat: ChatHandle) => ChangeTracker {
  return () => ({
    beforePrompt: async () => undefined,
    afterTurn() {},
    toolChanged() {},
    clientWrite: (_, write) => write(),
    commandRunning() {},
    async act() {},
    async rewind() {},
  });
}
