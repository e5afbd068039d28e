// A conversation as text: for people to read, and for another agent to take over.
import type { Entry, Terminal, ToolContent, ToolEntry } from "../thread/entries.js";
import { fenced, inert, literal } from "../thread/markdown.js";
import type { ChatState } from "../thread/state.js";
import type { Transcript } from "../thread/transcript.js";

export const HANDOFF_CHARS = 60_000;
const HANDOFF_ENTRY_CHARS = 12_000;
const HANDOFF_FILES = 200;

/** In quotes, so that nobody's text can pass for another's. */
const prose = (text: string): string => `> ${inert(text.trim()).replaceAll("\n", "\n> ")}`;

export function toMarkdown(state: Pick<ChatState, "title" | "agent">, transcript: Transcript): string {
  const blocks = transcript.entries.flatMap((entry) => entryMarkdown(entry, state.agent.name, transcript.terminals));
  return `${[`# ${literal(state.title)}`, ...blocks].join("\n\n")}\n`;
}

function entryMarkdown(entry: Entry, agent: string, terminals: ReadonlyMap<string, Terminal>): string[] {
  switch (entry.type) {
    case "user":
      return ["## You", prose(entry.text), ...entry.attachments.map(({ name }) => `Attached: ${literal(name)}`)];
    case "agent":
      return [`**${literal(agent)}**`, prose(entry.text)];
    case "thought":
      return ["**Thinking**", prose(entry.text)];
    case "media":
      return [`Attached: ${literal(entry.attachment.name)}`];
    case "tool":
      return toolMarkdown(entry, terminals);
    case "notice":
      return [`_${literal([entry.title, entry.detail ?? ""].join(" ").trim())}_`];
    case "stop":
      return [`_Stopped: ${literal(entry.reason)}_`];
    case "compaction":
      return ["**Context compacted**", prose(entry.text)];
    case "subagent":
      return [`**Subagent: ${literal(entry.title)}**`];
    case "mail":
      return [`**Message from ${literal(entry.from ?? agent)}**`, prose(entry.text)];
  }
}

function toolMarkdown(tool: ToolEntry, terminals: ReadonlyMap<string, Terminal>): string[] {
  const marked = (sign: string, text = ""): string => (text ? `${text.replace(/\n$/, "").replace(/^/gm, sign)}\n` : "");
  const show = (content: ToolContent): string => {
    if (content.type === "text") return prose(content.text);
    if (content.type === "attachment") return `Attached: ${literal(content.attachment.name)}`;
    if (content.type === "terminal") return fenced(terminals.get(content.terminalId)?.output ?? "");
    return fenced(`--- ${content.path}\n${marked("-", content.oldText)}${marked("+", content.newText)}`, "diff");
  };
  const command = tool.command ? [fenced(tool.command, "sh")] : [];
  return [`**${literal(tool.title)}** (${literal(tool.status)})`, ...command, ...tool.content.map(show)];
}

/** The first request and as much of the end as fits the budget, with the files that were changed. */
export function toHandoff(entries: readonly Entry[], changedFiles: readonly string[]): string {
  const lines = entries.flatMap((entry) => (entry.parent ? [] : (handoffLine(entry) ?? []))).map(shortened);
  const files = changedFiles.slice(0, HANDOFF_FILES).map((file) => `- ${file}`);
  let room = HANDOFF_CHARS - (lines[0]?.length ?? 0);
  let start = lines.length;
  while (start > 1 && (room -= (lines[start - 1]?.length ?? 0) + 2) >= 0) start--;
  const gap = start > 1 ? [`(${start - 1} steps left out)`] : [];
  return [
    "The message above continues a conversation that you have not seen. Its record follows, as background only.",
    "<earlier_conversation>",
    ...lines.slice(0, 1),
    ...gap,
    ...lines.slice(start),
    "</earlier_conversation>",
    ...(files.length
      ? [`These files were changed in it. Read them again before you edit them:\n${files.join("\n")}`]
      : []),
  ].join("\n\n");
}

function handoffLine(entry: Entry): string | undefined {
  if (entry.type === "user")
    return `User: ${[entry.text, ...entry.attachments.map(({ name }) => `[${name}]`)].join(" ")}`;
  if (entry.type === "agent") return `Assistant: ${entry.text}`;
  if (entry.type === "compaction") return `Summary so far: ${entry.text}`;
  if (entry.type !== "tool") return undefined;
  return `Tool (${entry.decision?.allowed === false ? "rejected" : entry.status}): ${entry.command ?? entry.title}`;
}

function shortened(line: string): string {
  const half = HANDOFF_ENTRY_CHARS / 2;
  return line.length > HANDOFF_ENTRY_CHARS ? `${line.slice(0, half)}\n(…)\n${line.slice(-half)}` : line;
}
