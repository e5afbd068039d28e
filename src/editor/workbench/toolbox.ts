// The heavy part of the workbench. It is loaded when one of its commands first runs.
import type * as vscode from "vscode";
import type { ChatHandle } from "../../chats/ports.js";
import { reportError } from "../commands.js";
import type { Agents, OpenChats } from "../features.js";
import { Conformance } from "./conformance.js";
import { Drafts } from "./drafts.js";
import { Inspector } from "./inspector.js";
import { scaffoldAgent } from "./scaffold.js";
import type { Source, Sources } from "./sources.js";
import { announceExport, exportTrace, openTrace, replayTrace } from "./traces.js";

export interface Toolbox {
  openInspector(): void;
  inspect(chat: ChatHandle, entryId: string): void;
  /** Each takes a `Uri` or an agent's id, and asks without one. */
  exportTrace(target: unknown): Promise<void>;
  openTrace(file: unknown): Promise<void>;
  checkAgent(id: unknown): Promise<void>;
  newAgent(): Promise<void>;
}

export function createToolbox(
  context: vscode.ExtensionContext,
  chats: OpenChats,
  agents: Agents,
  sources: Sources,
): Toolbox {
  const drafts = new Drafts(context.globalStorageUri, sources, (source, seq) => inspector.show(source, seq));
  const inspector: Inspector = new Inspector(context.extensionUri, chats, sources, {
    export: (source) => save(source, undefined),
    openTrace: () => toolbox.openTrace(undefined),
    replay: (source) => replayTrace(source, context, chats),
    draft: (source, sessionId, example) =>
      drafts.open(source, sessionId, chats.all.find(({ id }) => id === source.chatId)?.roots[0], example),
  });
  const conformance = new Conformance(chats, agents, sources, (source, seq) => inspector.show(source, seq));
  context.subscriptions.push(drafts, inspector, conformance);
  const current = (): Source | undefined => sources.latestOf(chats.active?.id) ?? sources.all.at(-1);
  const save = async (source: Source | undefined, target: unknown): Promise<void> => {
    const file = await exportTrace(source, target, context);
    if (!file) return;
    announceExport(file, async () => {
      const trace = await openTrace(file, sources);
      if (trace) await replayTrace(trace, context, chats);
    }).catch(reportError);
  };

  const toolbox: Toolbox = {
    openInspector: () => inspector.show(current()),
    inspect(chat, entryId) {
      const origin = chat.originOf(entryId);
      const source = origin && sources.all.find(({ tap }) => tap === origin.tap);
      if (!source) chat.notice("info", "This entry did not come through the agent's current connection.");
      inspector.show(source ?? current(), source && origin.seq);
    },
    exportTrace: (target) => save(inspector.visibleSource ?? current(), target),
    async openTrace(file) {
      const source = await openTrace(file, sources);
      if (source) inspector.show(source);
    },
    checkAgent: (id) => conformance.check(id),
    newAgent: () => scaffoldAgent(context.extensionPath, chats, agents),
  };
  return toolbox;
}
