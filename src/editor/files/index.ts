import type * as vscode from "vscode";
import type { TextFiles } from "../../chats/ports.js";

/** Returns the way to make each chat's view of the files. */
export function activateFiles(_context: vscode.ExtensionContext): () => TextFiles {
  const missing = (): Promise<never> => Promise.reject(new Error("Not built yet."));
  return () => ({ read: missing, peek: missing, write: missing, saveDirty: async () => ({ saved: [], failed: [] }) });
}
