import * as vscode from "vscode";
import type { Attachment } from "../../thread/entries.js";
import { fromRange, textAttachment } from "./attachments.js";

const MAX_PROBLEMS = 200;
const MAX_MESSAGE_CHARS = 2000;
const CONTEXT_LINES = 10;

type Problem = readonly [vscode.Uri, vscode.Diagnostic];

function isProblem({ severity }: vscode.Diagnostic): boolean {
  return severity <= vscode.DiagnosticSeverity.Warning;
}

export function workspaceProblems(): Problem[] {
  return vscode.languages
    .getDiagnostics()
    .flatMap(([uri, diagnostics]) => diagnostics.filter(isProblem).map((one): Problem => [uri, one]));
}

/** Errors first, in the form that compilers print. */
export function fromProblems(problems: Problem[]): Attachment {
  if (problems.length === 0) throw new Error("There are no errors or warnings.");
  const lines = problems
    .toSorted(([, a], [, b]) => a.severity - b.severity)
    .slice(0, MAX_PROBLEMS)
    .map(describe);
  if (problems.length > MAX_PROBLEMS) lines.push(`… and ${problems.length - MAX_PROBLEMS} more`);
  const name = problems.length === 1 ? "1 problem" : `${problems.length} problems`;
  return textAttachment(name, "gangway:problems", lines.join("\n"));
}

function describe([uri, { range, severity, message, source, code }]: Problem): string {
  const file = uri.scheme === "file" ? uri.fsPath : uri.toString(true);
  const kind = severity === vscode.DiagnosticSeverity.Error ? "error" : "warning";
  const origin = [source, typeof code === "object" ? code.value : code].filter(Boolean).join(" ");
  const place = `${file}:${range.start.line + 1}:${range.start.character + 1}`;
  return `${place}: ${kind}: ${message.slice(0, MAX_MESSAGE_CHARS)}${origin && ` (${origin})`}`;
}

/** The problems, and the lines around them as the editor has them. */
export function forFix(document: vscode.TextDocument, diagnostics: readonly vscode.Diagnostic[]): Attachment[] {
  const { start, end } = diagnostics.map(({ range }) => range).reduce((all, range) => all.union(range));
  const around = new vscode.Range(Math.max(0, start.line - CONTEXT_LINES), 0, end.line + CONTEXT_LINES + 1, 0);
  return [
    fromProblems(diagnostics.map((one) => [document.uri, one])),
    fromRange(document, document.validateRange(around)),
  ];
}

export function offerFixes(): vscode.Disposable {
  const provider: vscode.CodeActionProvider = {
    provideCodeActions(document, _range, context) {
      const diagnostics = context.diagnostics.filter(isProblem);
      if (diagnostics.length === 0) return [];
      const action = new vscode.CodeAction("Fix with Agent", vscode.CodeActionKind.QuickFix);
      action.diagnostics = diagnostics;
      action.command = { command: "gangway.fixWithAgent", title: action.title, arguments: [document, diagnostics] };
      return [action];
    },
  };
  const metadata = { providedCodeActionKinds: [vscode.CodeActionKind.QuickFix] };
  return vscode.languages.registerCodeActionsProvider({ scheme: "file" }, provider, metadata);
}
