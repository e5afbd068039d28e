import { setTimeout as sleep } from "node:timers/promises";
import * as vscode from "vscode";

const LANGUAGES = /^(type|java)script(react)?$/;
const RETRY_MS = 3000;
const POLL_MS = 100;

interface Reply {
  body?: { start: Place; end: Place; text: string; code?: number; category: string }[];
}

interface Place {
  line: number;
  offset: number;
}

/**
 * VS Code's TypeScript extension reports only on files in tabs, and never says that it has finished.
 * Its server can be asked directly, which needs neither a tab nor a guess. Undefined if it does not serve the file.
 */
export async function typeScriptDiagnostics(document: vscode.TextDocument): Promise<vscode.Diagnostic[] | undefined> {
  const extension = vscode.extensions.getExtension("vscode.typescript-language-features");
  if (!extension || !LANGUAGES.test(document.languageId)) return undefined;
  await extension.activate();
  const ask = (command: string): Thenable<Reply | undefined> =>
    vscode.commands.executeCommand("typescript.tsserverRequest", command, { file: document.uri });
  for (let waited = 0; waited < RETRY_MS; waited += POLL_MS) {
    try {
      const [syntax, meaning] = [await ask("syntacticDiagnosticsSync"), await ask("semanticDiagnosticsSync")];
      if (syntax?.body && meaning?.body) return [...syntax.body, ...meaning.body].map(toDiagnostic);
    } catch {
      // The server has not been told of the file yet, or the extension has handed over to another one.
      if (!(await vscode.commands.getCommands()).includes("typescript.tsserverRequest")) return undefined;
    }
    await sleep(POLL_MS);
  }
  return undefined;
}

function toDiagnostic({ start, end, text, code, category }: NonNullable<Reply["body"]>[number]): vscode.Diagnostic {
  const range = new vscode.Range(start.line - 1, start.offset - 1, end.line - 1, end.offset - 1);
  const severity = category === "error" ? vscode.DiagnosticSeverity.Error : vscode.DiagnosticSeverity.Warning;
  return Object.assign(new vscode.Diagnostic(range, text, severity), { source: "ts", code });
}
