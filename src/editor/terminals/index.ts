import type * as vscode from "vscode";
import type { Terminals } from "../../chats/ports.js";

/** Returns the way to make the terminals of each agent process. */
export function activateTerminals(_context: vscode.ExtensionContext): (agentName: string) => Terminals {
  const missing = (): never => {
    throw new Error("Not built yet.");
  };
  return () => ({
    create: missing,
    output: missing,
    waitForExit: missing,
    kill: missing,
    release: missing,
    reveal: missing,
    dispose() {},
  });
}
