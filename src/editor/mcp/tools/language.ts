import * as vscode from "vscode";
import { typeScriptDiagnostics } from "./typescript.js";
import { freshDocument, MAX_ROWS, rows, type View } from "./view.js";

export const LOOKUPS = ["definition", "references", "hover"] as const;
const MAX_PREVIEW_CHARS = 200;
const NOTHING = "Nothing found. The file's language may have no language server here.";

export async function lookup(
  view: View,
  kind: (typeof LOOKUPS)[number],
  file: string,
  line: number,
  symbol: string,
): Promise<string> {
  const document = await freshDocument(file);
  const at = positionOf(document, line, symbol);
  // Until its project has loaded, TypeScript answers from the one file alone.
  await typeScriptDiagnostics(document);
  if (kind === "hover") {
    const hovers = await provide<vscode.Hover>("HoverProvider", document.uri, at);
    const parts = hovers
      .flatMap(({ contents }) => contents)
      .map((part) => (typeof part === "string" ? part : part.value).trim());
    return parts.filter(Boolean).join("\n\n") || NOTHING;
  }
  const provider = kind === "definition" ? "DefinitionProvider" : "ReferenceProvider";
  const found = await provide<vscode.Location | vscode.LocationLink>(provider, document.uri, at);
  const lines = found.slice(0, MAX_ROWS).map(async (each) => {
    const [uri, { start }] =
      "uri" in each ? [each.uri, each.range] : [each.targetUri, each.targetSelectionRange ?? each.targetRange];
    // A place outside the roots is named, but reading it takes the user's permission.
    if (!view.includes(uri)) return view.label(uri, start);
    const source = await vscode.workspace.openTextDocument(uri);
    const text = source.lineAt(source.validatePosition(start)).text;
    return `${view.label(uri, start)}: ${text.trim().slice(0, MAX_PREVIEW_CHARS)}`;
  });
  return rows(await Promise.all(lines), NOTHING, found.length);
}

/** Models count columns badly, so they name the symbol. A whole word wins over part of one. */
function positionOf(document: vscode.TextDocument, line: number, symbol: string): vscode.Position {
  if (line > document.lineCount) throw new Error(`The file has only ${document.lineCount} lines.`);
  const { text } = document.lineAt(line - 1);
  const isWord = (character = ""): boolean => /[\p{L}\p{N}_$]/u.test(character);
  const first = text.indexOf(symbol);
  if (first < 0)
    throw new Error(`Line ${line} does not contain ${symbol}. It reads: ${text.slice(0, MAX_PREVIEW_CHARS)}`);
  let start = first;
  while (start >= 0 && (isWord(text[start - 1]) || isWord(text[start + symbol.length])))
    start = text.indexOf(symbol, start + 1);
  return new vscode.Position(line - 1, (start < 0 ? first : start) + symbol.lastIndexOf(".") + 1);
}

export async function fileSymbols(file: string, query: string): Promise<string> {
  const document = await freshDocument(file);
  await typeScriptDiagnostics(document);
  const outline = (symbols: readonly vscode.DocumentSymbol[], indent: string): string[] =>
    symbols
      .toSorted((a, b) => a.range.start.compareTo(b.range.start))
      .flatMap(({ name, kind, range, children }) => [
        `${indent}${vscode.SymbolKind[kind]} ${name}, lines ${range.start.line + 1}-${range.end.line + 1}`,
        ...outline(children, `${indent}  `),
      ]);
  const lines = outline(await provide("DocumentSymbolProvider", document.uri), "");
  return rows(
    lines.filter((line) => line.toLowerCase().includes(query.toLowerCase())),
    NOTHING,
  );
}

export async function workspaceSymbols(view: View, query: string): Promise<string> {
  if (!query) throw new Error("Give a path or a query.");
  const all = await provide<vscode.SymbolInformation>("WorkspaceSymbolProvider", query);
  const found = all.filter(({ location }) => view.includes(location.uri));
  const lines = found.map(
    ({ name, kind, location }) =>
      `${view.label(location.uri, location.range.start)}: ${vscode.SymbolKind[kind]} ${name}`,
  );
  return rows(
    lines,
    "Nothing found. A language server searches only once one of its files is open: ask for a file's outline first.",
  );
}

async function provide<Item>(provider: string, ...args: unknown[]): Promise<Item[]> {
  return (await vscode.commands.executeCommand<Item[] | undefined>(`vscode.execute${provider}`, ...args)) ?? [];
}
