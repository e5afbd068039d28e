// A conversation as Markdown, for people to read.
import type { Entry, Terminal, ToolContent, ToolEntry } from "../thread/entries.js";
import { fenced, inert, literal } from "../thread/markdown.js";
import type { ChatState } from "../thread/state.js";
import type { Transcript } from "../thread/transcript.js";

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
