// The user's own terminals. The stable API gives a command's output as it runs, but neither screen nor selection.
import { stripVTControlCharacters } from "node:util";
import * as vscode from "vscode";
import type { Attachment } from "../../thread/entries.js";
import { looseUri, textAttachment } from "./attachments.js";

const TAIL_CHARS = 64 * 1024;

interface Run {
  execution: vscode.TerminalShellExecution;
  output: string;
  clipped: boolean;
  exitCode?: number;
}

/** Remembers, in memory only, the end of each terminal's last command. */
export class TerminalOutput implements vscode.Disposable {
  private readonly runs = new WeakMap<vscode.Terminal, Run>();
  private readonly listeners = vscode.Disposable.from(
    vscode.window.onDidStartTerminalShellExecution(({ terminal, execution }) => this.record(terminal, execution)),
    vscode.window.onDidEndTerminalShellExecution(({ terminal, execution, exitCode }) => {
      const run = this.runs.get(terminal);
      if (run?.execution === execution) run.exitCode = exitCode;
    }),
  );

  lastCommand(terminal: vscode.Terminal): string | undefined {
    return this.runs.get(terminal)?.execution.commandLine.value;
  }

  /** The last command, or the screen where none was seen: before Gangway started, or without shell integration. */
  async output(terminal: vscode.Terminal): Promise<Attachment> {
    const run = this.runs.get(terminal);
    if (!run) {
      terminal.show(true);
      await vscode.commands.executeCommand("workbench.action.terminal.selectAll");
      const screen = await copySelection();
      await vscode.commands.executeCommand("workbench.action.terminal.clearSelection");
      return attachment(terminal.name, tail(screen));
    }
    const command = run.execution.commandLine.value;
    const exit = run.exitCode === undefined ? "" : `\n[exit code ${run.exitCode}]`;
    const name = command.split("\n")[0]?.slice(0, 40) || terminal.name;
    return attachment(name, `$ ${command}\n${tail(asDisplayed(run.output), run.clipped)}${exit}`);
  }

  async selection(terminal: vscode.Terminal): Promise<Attachment> {
    return attachment(`${terminal.name} selection`, await copySelection());
  }

  dispose(): void {
    this.listeners.dispose();
  }

  private async record(terminal: vscode.Terminal, execution: vscode.TerminalShellExecution): Promise<void> {
    // Enter on an empty line must not displace the command before it.
    if (execution.commandLine.value.trim() === "" && this.runs.has(terminal)) return;
    const run: Run = { execution, output: "", clipped: false };
    this.runs.set(terminal, run);
    for await (const data of execution.read()) {
      run.output += data;
      if (run.output.length <= 4 * TAIL_CHARS) continue;
      run.output = run.output.slice(-2 * TAIL_CHARS);
      run.clipped = true;
    }
  }
}

function attachment(name: string, text: string): Attachment {
  if (text.trim() === "") throw new Error("The terminal has no text to attach.");
  return textAttachment(name, looseUri("terminal", name, text), text);
}

/** Without colours and shell integration's marks, and with only the last state of each redrawn line. */
function asDisplayed(output: string): string {
  const text = stripVTControlCharacters(output.replace(/\x1b\][^\x07\x1b]*(\x07|\x1b\\)/g, ""));
  return text
    .split("\n")
    .map((line) => line.split("\r").findLast(Boolean) ?? "")
    .join("\n");
}

function tail(output: string, clipped = false): string {
  const text = output.trimEnd();
  if (!clipped && text.length <= TAIL_CHARS) return text;
  const end = text.slice(-TAIL_CHARS);
  return `[earlier output is left out]\n${end.slice(end.indexOf("\n") + 1)}`;
}

/** Borrows the clipboard, and gives its text back. */
async function copySelection(): Promise<string> {
  const { clipboard } = vscode.env;
  const before = await clipboard.readText();
  try {
    // If nothing gets copied, what the clipboard held must not pass for the terminal's text.
    await clipboard.writeText("");
    await vscode.commands.executeCommand("workbench.action.terminal.copySelection");
    return await clipboard.readText();
  } finally {
    await clipboard.writeText(before);
  }
}
