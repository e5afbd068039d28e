import { relative } from "node:path";
import * as acp from "@agentclientprotocol/sdk/unstable";
import { createEvent, type BaseSessionService, type Event, type Session } from "@google/adk";
import type { Args } from "../genai.js";
import { FileSessionService, scopeOf } from "../store/file-session-service.js";
import { invalid } from "./controls.js";

const PAGE_SIZE = 50;

/** What the server keeps in a session's ADK state, beside `acp:mode` and `acp:config:<id>`. */
export interface SessionState extends Args {
  "acp:cwd"?: string;
  "acp:additionalDirectories"?: string[];
  "acp:title"?: string;
  "acp:titledByUser"?: boolean;
  "acp:plan"?: acp.PlanEntry[];
  "acp:usage"?: acp.UsageUpdate;
  /** `AgentTool` stores each child's run as a session with the same id, under the child's name. */
  "acp:children"?: string[];
}

export interface StoredSession extends Session {
  state: SessionState;
}

/** The sessions of one app and user, in any ADK session service. */
export class Archive {
  constructor(
    readonly service: BaseSessionService,
    readonly appName: string,
    readonly userId: string,
  ) {}

  create(state: SessionState): Promise<StoredSession> {
    return this.service.createSession({ appName: this.appName, userId: this.userId, state });
  }

  async read(sessionId: string, part: "state" | "all"): Promise<StoredSession> {
    const session = await this.find(sessionId, part);
    if (!session) throw acp.RequestError.sessionNotFound(sessionId);
    return session;
  }

  async append(sessionId: string, events: Event[]): Promise<void> {
    if (!events.length) return;
    const session = await this.read(sessionId, "state");
    for (const event of events) await this.service.appendEvent({ session, event });
  }

  update(sessionId: string, stateDelta: SessionState): Promise<void> {
    // ADK skips the user's events when it looks for the agent that spoke last.
    return this.append(sessionId, [createEvent({ author: "user", actions: { stateDelta } })]);
  }

  async delete(sessionId: string): Promise<void> {
    const session = await this.find(sessionId, "state");
    if (!session) return;
    for (const appName of [...(session.state["acp:children"] ?? []), this.appName]) {
      await this.service.deleteSession({ appName, userId: this.userId, sessionId });
    }
  }

  async fork(source: StoredSession, changes: SessionState): Promise<StoredSession> {
    const fork = await this.copy(source, changes);
    for (const appName of source.state["acp:children"] ?? []) {
      const child = await this.service.getSession({ appName, userId: this.userId, sessionId: source.id });
      if (child) await this.copy(child, {}, fork.id);
    }
    return fork;
  }

  /** Newest first. The cursor names the last session given, so a deletion between pages skips nothing. */
  async list(cwd: string | undefined, cursor: string | undefined): Promise<acp.ListSessionsResponse> {
    const after = cursor === undefined ? undefined : /^(\d+(?:\.\d+)?):(.+)$/.exec(cursor);
    if (after === null) throw invalid("the cursor is not one that this agent gave");
    const last = after && { lastUpdateTime: Number(after[1]), id: after[2] ?? "" };
    const { sessions: all } = await this.service.listSessions({ appName: this.appName, userId: this.userId });
    const sessions: acp.SessionInfo[] = [];
    let nextCursor: string | undefined;
    for (const listed of all.filter((session) => !last || newestFirst(last, session) < 0).sort(newestFirst)) {
      // Some services leave the state out of their lists.
      const state: SessionState =
        "acp:cwd" in listed.state ? listed.state : ((await this.find(listed.id, "state"))?.state ?? {});
      const folder = state["acp:cwd"];
      if (folder === undefined || !isSameFolder(folder, cwd ?? folder)) continue;
      if (sessions.length === PAGE_SIZE) return { sessions, nextCursor };
      nextCursor = `${listed.lastUpdateTime}:${listed.id}`;
      sessions.push({
        sessionId: listed.id,
        cwd: folder,
        additionalDirectories: state["acp:additionalDirectories"],
        title: state["acp:title"],
        updatedAt: new Date(listed.lastUpdateTime).toISOString(),
      });
    }
    return { sessions };
  }

  /** Two processes that ran turns in one session would interleave two conversations. */
  async lock(sessionId: string): Promise<() => Promise<void>> {
    if (!(this.service instanceof FileSessionService)) return () => Promise.resolve();
    const release = await this.service.lock({ appName: this.appName, userId: this.userId, sessionId });
    if (release) return release;
    throw acp.RequestError.invalidRequest(undefined, "this session is running a prompt in another window");
  }

  private find(sessionId: string, part: "state" | "all"): Promise<StoredSession | undefined> {
    const config = part === "state" ? { numRecentEvents: 0 } : undefined;
    return this.service.getSession({ appName: this.appName, userId: this.userId, sessionId, config });
  }

  private async copy(source: Session, changes: SessionState, sessionId?: string): Promise<StoredSession> {
    const own = Object.entries(source.state).filter(([key]) => scopeOf(key) === "session");
    const state = { ...Object.fromEntries(own), ...changes };
    const session = await this.service.createSession({
      appName: source.appName,
      userId: this.userId,
      state,
      sessionId,
    });
    for (const event of source.events) {
      await this.service.appendEvent({ session: { ...session, events: [] }, event: withoutStateChange(event) });
    }
    return session;
  }
}

/** On Windows, VS Code writes a drive's letter in lower case, and a shell in upper case. */
export function isSameFolder(a: string, b: string): boolean {
  return relative(a, b) === "";
}

/** For an event that is appended again: its change would take the state back in time. */
export function withoutStateChange(event: Event): Event {
  return createEvent({ ...event, actions: { ...event.actions, stateDelta: {} } });
}

type Position = Pick<Session, "id" | "lastUpdateTime">;

function newestFirst(a: Position, b: Position): number {
  return b.lastUpdateTime - a.lastUpdateTime || a.id.localeCompare(b.id);
}
