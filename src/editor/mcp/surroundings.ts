import { homedir } from "node:os";
import * as vscode from "vscode";
import type { Surroundings } from "../../mcp/variables.js";

export function surroundings(): Surroundings {
  return {
    home: homedir(),
    env: process.env,
    folders: (vscode.workspace.workspaceFolders ?? []).map(({ name, uri }) => ({ name, path: uri.fsPath })),
    setting: (key) => vscode.workspace.getConfiguration().get(key),
  };
}
