import { setTimeout as sleep } from "node:timers/promises";
import * as vscode from "vscode";
import { typeScriptDiagnostics } from "./typescript.js";
import { caughtUp, freshDocument, rows, textTabs, type View } from "./view.js";

const MAX_CHECKED_FILES = 20;
const MAX_MESSAGE_CHARS = 1000;
/** Language servers learn of a change on disk from a file watcher. */
const WATCHER_MS = 300;
/** No API says that a language server has finished: it gets this long to begin, and is done once it falls quiet. */
const FIRST_REPORT_MS = 2000;
const QUIET_MS = 500;
const LAST_REPORT_MS = 8000;

/** Checks `files` afresh. With `andKnown`, the open files too, and adds what the editor knows of all others. */
export async function diagnostics(view: View, files: readonly string[], andKnown: boolean): Promise<string> {
  const open = vscode.workspace.textDocuments.filter(({ uri }) => view.includes(uri));
  // A file's errors depend on the other open files, which language servers take from the editor.
  await Promise.allSettled([sleep(WATCHER_MS), ...open.map(caughtUp)]);
  const documents = andKnown ? await documentsWorthChecking(view, files) : await Promise.all(files.map(freshDocument));

  const answers = await Promise.all(
    documents.map(async (each) => [each.uri.toString(), await typeScriptDiagnostics(each)] as const),
  );
  const exact = new Map(answers.filter(([, found]) => found));
  const others = documents.filter(({ uri }) => !exact.has(uri.toString()));
  const checked = documents.map(({ uri }) => uri);
  const reported = await whileShown(others, () => {
    const known = andKnown
      ? vscode.languages.getDiagnostics().flatMap(([uri, all]) => (all.length && view.includes(uri) ? [uri] : []))
      : [];
    const uris = new Map([...checked, ...known].map((uri) => [uri.toString(), uri]));
    return [...uris].flatMap(([key, uri]) => {
      const pushed = vscode.languages.getDiagnostics(uri).filter(({ source }) => source !== "ts" || !exact.has(key));
      return [...(exact.get(key) ?? []), ...pushed].map((diagnostic) => ({ uri, diagnostic }));
    });
  });

  const lines = reported
    .filter(({ diagnostic }) => diagnostic.severity <= vscode.DiagnosticSeverity.Warning)
    .sort((a, b) => a.diagnostic.severity - b.diagnostic.severity)
    .map(({ uri, diagnostic: { range, severity, message, source, code } }) => {
      const origin = [source, typeof code === "object" ? code.value : code].filter(Boolean).join(" ");
      const kind = severity === vscode.DiagnosticSeverity.Error ? "error" : "warning";
      return `${view.label(uri, range.start)}: ${kind}: ${message.slice(0, MAX_MESSAGE_CHARS)}${origin && ` (${origin})`}`;
    });
  if (andKnown) return rows(lines, "None in the open and changed files. Give a path to check another.");
  return rows(
    lines,
    others.length ? "None reported. The file may have no language server, or a slow one." : "No errors or warnings.",
  );
}

async function documentsWorthChecking(view: View, changed: readonly string[]): Promise<vscode.TextDocument[]> {
  const uris = [...changed.map((file) => vscode.Uri.file(file)), ...textTabs().map(({ uri }) => uri)];
  const files = new Set(uris.filter((uri) => view.includes(uri)).map((uri) => uri.fsPath));
  const opened = await Promise.allSettled([...files].slice(0, MAX_CHECKED_FILES).map(freshDocument));
  return opened.flatMap((each) => (each.status === "fulfilled" ? [each.value] : []));
}

/** Calls take turns, or one would close the tab that another still needs. */
let turn: Promise<unknown> = Promise.resolve();

/** Many language servers check only files in tabs, so each document has one, in the background, while `read` runs. */
function whileShown<Result>(documents: readonly vscode.TextDocument[], read: () => Result): Promise<Result> {
  const run = async (): Promise<Result> => {
    const keys = new Set(documents.map(({ uri }) => uri.toString()));
    const hadTab = new Set(textTabs().map(({ uri }) => uri.toString()));
    const borrowed = new Set([...keys].filter((key) => !hadTab.has(key)));
    let lastReport: number | undefined;
    const listener = vscode.languages.onDidChangeDiagnostics(({ uris }) => {
      if (uris.some((uri) => keys.has(uri.toString()))) lastReport = Date.now();
    });
    try {
      const options = { background: true, preview: false, preserveFocus: true };
      for (const key of borrowed) await vscode.commands.executeCommand("vscode.open", vscode.Uri.parse(key), options);
      await Promise.all(documents.map(({ languageId }) => languageStarted(languageId)));
      const start = Date.now();
      const end = (): number =>
        Math.min(start + LAST_REPORT_MS, lastReport ? lastReport + QUIET_MS : start + FIRST_REPORT_MS);
      while (Date.now() < end()) await sleep(50);
      return read();
    } finally {
      listener.dispose();
      const focused = vscode.window.activeTextEditor?.document.uri.toString();
      const isInUse = (tab: vscode.Tab, key: string): boolean =>
        tab.isDirty || tab.isPinned || (key === focused && tab.group.tabs.length > borrowed.size);
      const spare = textTabs().filter(({ tab, uri }) => borrowed.has(uri.toString()) && !isInUse(tab, uri.toString()));
      if (spare.length)
        await vscode.window.tabGroups.close(
          spare.map(({ tab }) => tab),
          true,
        );
    }
  };
  if (!documents.length) return Promise.resolve(read());
  const result = turn.then(run);
  turn = result.catch(() => {});
  return result;
}

/** A language's extensions usually resolve their activation once their server runs. */
async function languageStarted(languageId: string): Promise<void> {
  const starting = vscode.extensions.all.filter(({ isActive, packageJSON }) => {
    const { activationEvents } = packageJSON as { activationEvents?: string[] };
    return !isActive && activationEvents?.includes(`onLanguage:${languageId}`);
  });
  if (starting.length)
    await Promise.race([Promise.allSettled(starting.map((each) => each.activate())), sleep(LAST_REPORT_MS)]);
}
