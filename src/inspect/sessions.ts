// The rules that depend on what a session has been through.
import { brief, CONTENT_UPDATES, listAt, pick, textAt, type JsonObject } from "./message.js";
import type { Fault } from "./rules.js";

/** A turn that ends this soon after `session/cancel` may have ended before the agent read it. */
const CANCEL_RACE_MS = 1000;
const CREATING = new Set(["session/new", "session/fork"]);

interface Session {
  phase: "open" | "resuming" | "loaded" | "cancelled";
  cancelledAt?: number;
  tools: Set<string>;
  announcesSubagents?: boolean;
}

export type Report = (seq: number, fault: Fault) => void;

export class SessionRules {
  /** Set once lines are missing: any id may have been introduced in the gap. */
  forgetful = false;
  /** The client asked for terminals that the agent runs itself. */
  showsAgentTerminals = false;
  private readonly sessions = new Map<string, Session>();
  private readonly terminals = new Set<unknown>();
  private creating = 0;
  /** The first use of each unknown id while a session is being created. */
  private readonly early = new Map<string, number>();

  constructor(private readonly report: Report) {}

  skipLines(): void {
    this.forgetful = true;
    this.sessions.clear();
    this.early.clear();
    this.creating = 0;
  }

  clientCalled(method: string, sessionId: string | undefined, at: number): void {
    if (CREATING.has(method)) this.creating++;
    if (sessionId === undefined) return;
    if (method === "session/load") this.session(sessionId).phase = "open";
    if (method === "session/resume") this.session(sessionId).phase = "resuming";
    if (method === "session/prompt") Object.assign(this.session(sessionId), { phase: "open", cancelledAt: undefined });
    const known = this.sessions.get(sessionId);
    if (known && method === "session/cancel") known.cancelledAt ??= at;
  }

  clientAnswered(response: JsonObject, method: string): void {
    if (method === "terminal/create") this.terminals.add(pick(response, "result.terminalId"));
  }

  agentAnswered(response: JsonObject, method: string, sessionId: string | undefined, seq: number, at: number): void {
    if (CREATING.has(method)) return this.created(textAt(response, "result.sessionId"));
    const session = this.sessions.get(sessionId ?? "");
    if (!session) return;
    if (method === "session/load") session.phase = "loaded";
    if (method === "session/resume") session.phase = "open";
    if (method !== "session/prompt") return;
    const reason = pick(response, "result.stopReason");
    if (reason === "cancelled") session.phase = "cancelled";
    else if (session.cancelledAt !== undefined && at - session.cancelledAt > CANCEL_RACE_MS) {
      this.report(seq, {
        rule: "cancel-ignored",
        field: "error" in response ? "error" : "result.stopReason",
        problem: `The turn ended with ${"error" in response ? "an error" : brief(reason)} after session/cancel.`,
        mend: 'Stop the work, catch what that throws, and answer with the stop reason "cancelled".',
      });
    }
  }

  agentCalled(message: JsonObject, seq: number): void {
    const id = textAt(message, "params.sessionId");
    if (id === undefined) return;
    if (!this.sessions.has(id) && !this.forgetful) {
      if (this.creating <= 0) return this.reportUnknown(id, seq);
      this.early.set(id, seq);
    }
    const session = this.session(id);
    const update = pick(message, "params.update");
    const kind = pick(update, "sessionUpdate");
    const child = kind === "subagent_update" ? textAt(update, "sessionId") : undefined;
    if (child !== undefined) {
      this.session(child);
      session.announcesSubagents = true;
    }
    if (CONTENT_UPDATES.has(kind)) this.checkPhase(session, seq);
    const field = update ? "params.update" : "params.toolCall";
    const toolId = textAt(message, `${field}.toolCallId`);
    if (toolId === undefined) return;
    if (kind === "tool_call_update" && !session.tools.has(toolId) && !this.forgetful) {
      const problem = `No tool_call announced ${brief(toolId)}.`;
      const mend = "Send a tool_call with this id and a title first.";
      this.report(seq, { rule: "unknown-tool-call", field: `${field}.toolCallId`, problem, mend });
    }
    session.tools.add(toolId);
    if (this.showsAgentTerminals) this.terminals.add(pick(update, "_meta.terminal_info.terminal_id"));
    listAt(message, `${field}.content`).forEach((item, index) => {
      const terminal = textAt(item, "terminalId");
      if (terminal === undefined || this.terminals.has(terminal) || this.forgetful) return;
      this.report(seq, {
        rule: "unknown-terminal",
        field: `${field}.content[${index}].terminalId`,
        problem: `The client created no terminal ${brief(terminal)}, so it has nothing to show.`,
        mend: "Use the id from terminal/create, or send the output as text.",
      });
    });
  }

  private checkPhase({ phase, announcesSubagents }: Session, seq: number): void {
    const field = "params.update.sessionUpdate";
    // Subagents may go on working between turns, and their parent with them.
    if (phase === "open" || announcesSubagents) return;
    if (phase === "cancelled") {
      const mend = "Send every update of a turn before the answer to session/prompt.";
      this.report(seq, { rule: "content-after-cancel", field, problem: "This turn has ended as cancelled.", mend });
    } else if (phase === "loaded") {
      const mend = "Await the whole replay, then answer.";
      this.report(seq, { rule: "misplaced-history", field, problem: "session/load was answered already.", mend });
    } else {
      const mend = "Replay history only for session/load.";
      this.report(seq, { rule: "misplaced-history", field, problem: "session/resume replays no history.", mend });
    }
  }

  private created(id: string | undefined): void {
    this.creating--;
    if (id !== undefined) {
      this.session(id);
      const seq = this.early.get(id);
      const problem = "The client does not know this session yet, and many clients drop such a message.";
      const mend = "Answer first, then send it.";
      if (seq !== undefined) this.report(seq, { rule: "early-update", field: "params.sessionId", problem, mend });
      this.early.delete(id);
    }
    if (this.creating > 0) return;
    for (const [stray, seq] of this.early) this.reportUnknown(stray, seq);
    this.early.clear();
  }

  private reportUnknown(id: string, seq: number): void {
    const problem = `No session ${brief(id)} was created, loaded or resumed on this connection.`;
    const mend = "Use the sessionId of the request that you are serving.";
    this.report(seq, { rule: "unknown-session", field: "params.sessionId", problem, mend });
  }

  private session(id: string): Session {
    const session = this.sessions.get(id) ?? { phase: "open", tools: new Set() };
    this.sessions.set(id, session);
    return session;
  }
}
