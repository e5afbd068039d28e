import { stat } from "node:fs/promises";
import { isAbsolute, resolve } from "node:path";
import { isDeepStrictEqual } from "node:util";
import * as acp from "@agentclientprotocol/sdk/unstable";
import { isSameFolder, type SessionState, type StoredSession } from "./archive.js";
import { invalid, loadControls, type Controls } from "./controls.js";
import { McpServers } from "./mcp-servers.js";
import { OpenSession, type Server } from "./session.js";
import { toTitle } from "./turn-session.js";
import { Turn } from "./turn.js";

const DEFAULT_MAX_SESSIONS = 16;

type OpenRequest = Pick<acp.ResumeSessionRequest, "cwd" | "additionalDirectories" | "mcpServers" | "systemPrompt">;

/** What a request to open a session asks for, once it has been found valid. */
interface Setup {
  cwd: string;
  roots: SessionState;
  mcp: McpServers;
  controls: Controls;
}

/** The open sessions of one connection, and the methods of ACP that work on them. */
export class Sessions {
  /** The one used longest ago comes first. */
  private readonly open = new Map<string, OpenSession>();
  private readonly releases = new Set<Promise<void>>();
  private closed = false;

  constructor(private readonly server: Server) {}

  async create(request: acp.NewSessionRequest): Promise<acp.NewSessionResponse> {
    const setup = await this.prepare(request);
    const session = await this.attach(await this.server.archive.create(setup.roots), setup);
    return { sessionId: session.id, ...this.greet(session) };
  }

  async restore(request: acp.ResumeSessionRequest, replay: boolean): Promise<acp.ResumeSessionResponse> {
    const stored = await this.server.archive.read(request.sessionId, replay ? "all" : "state");
    mustBeIdle(this.open.get(stored.id));
    const cwd = stored.state["acp:cwd"];
    if (cwd !== undefined && !isSameFolder(cwd, absolute(request.cwd))) throw invalid(`the session belongs to ${cwd}`);
    const setup = await this.prepare(request);
    const session = await this.attach(stored, setup);
    const moved = Object.entries(setup.roots).some(([key, value]) => !isDeepStrictEqual(stored.state[key], value));
    if (moved) await session.update(setup.roots);
    if (replay) await session.replay(stored);
    return this.greet(session);
  }

  async fork(request: acp.ForkSessionRequest): Promise<acp.ForkSessionResponse> {
    if (request.cursorId != null) throw invalid("this agent announces no cursors");
    const source = await this.server.archive.read(request.sessionId, "all");
    const setup = await this.prepare(request);
    const session = await this.attach(await this.server.archive.fork(source, setup.roots), setup);
    return { sessionId: session.id, ...this.greet(session) };
  }

  list({ cwd, cursor }: acp.ListSessionsRequest): Promise<acp.ListSessionsResponse> {
    return this.server.archive.list(cwd == null ? undefined : absolute(cwd), cursor ?? undefined);
  }

  /** Claims the session before its first await, so that a cancel right behind the prompt finds it. */
  prompt({ sessionId, prompt }: acp.PromptRequest, signal: AbortSignal): Promise<acp.PromptResponse> {
    const session = this.get(sessionId);
    mustBeIdle(session);
    const controller = new AbortController();
    const turn = new Turn(session, prompt, controller.signal);
    this.activate(session);
    const cancel = (): void => controller.abort();
    signal.addEventListener("abort", cancel);
    const ended = turn.run().finally(() => {
      session.running = undefined;
      signal.removeEventListener("abort", cancel);
    });
    session.running = { cancel, ended };
    return ended;
  }

  cancel(sessionId: string): void {
    this.open.get(sessionId)?.running?.cancel();
  }

  async setMode({ sessionId, modeId }: acp.SetSessionModeRequest): Promise<void> {
    const session = this.get(sessionId);
    await session.choose(session.controls.chooseMode(modeId));
  }

  async setOption({
    sessionId,
    configId,
    value,
  }: acp.SetSessionConfigOptionRequest): Promise<acp.SetSessionConfigOptionResponse> {
    const session = this.get(sessionId);
    return { configOptions: await session.choose(session.controls.choose(configId, value)) };
  }

  async setTitle({ sessionId, title: text }: acp.SetSessionTitleRequest): Promise<acp.SetSessionTitleResponse> {
    const title = toTitle(text);
    const delta = { "acp:title": title, "acp:titledByUser": true };
    const session = this.open.get(sessionId);
    await (session ? session.update(delta) : this.server.archive.update(sessionId, delta));
    session?.send({ sessionUpdate: "session_info_update", title });
    return { title };
  }

  async close(sessionId: string): Promise<void> {
    const session = this.open.get(sessionId);
    this.open.delete(sessionId);
    if (session) await this.track(session.close());
  }

  async delete(sessionId: string): Promise<void> {
    await this.close(sessionId);
    await this.server.archive.delete(sessionId);
  }

  async closeAll(): Promise<void> {
    this.closed = true;
    await Promise.all([...this.releases, ...[...this.open.keys()].map((id) => this.close(id))]);
  }

  private get(sessionId: string): OpenSession {
    const session = this.open.get(sessionId);
    if (!session) throw acp.RequestError.sessionNotFound(sessionId);
    return session;
  }

  private async prepare(request: OpenRequest): Promise<Setup> {
    const { options, peer } = this.server;
    const cwd = absolute(request.cwd);
    const additionalDirectories = (request.additionalDirectories ?? []).map(absolute);
    if (request.systemPrompt) throw invalid("this agent takes no system prompt");
    const mcp = new McpServers(request.mcpServers ?? [], cwd, options.mcpStartTimeoutMs);
    if (!(await stat(cwd).catch(() => undefined))?.isDirectory()) throw invalid(`the folder ${cwd} does not exist`);
    const controls = await loadControls(options, peer);
    this.mustHaveRoom();
    const roots = { "acp:cwd": cwd, "acp:additionalDirectories": additionalDirectories };
    return { cwd, roots, mcp, controls };
  }

  private async attach({ id, state }: StoredSession, { cwd, controls, mcp }: Setup): Promise<OpenSession> {
    if (this.closed) throw acp.RequestError.requestCancelled();
    const previous = this.open.get(id);
    mustBeIdle(previous);
    const stopped = previous?.close();
    const session = new OpenSession(this.server, id, cwd, { ...state }, controls, mcp);
    this.activate(session);
    await stopped;
    return session;
  }

  /** The commands follow the response, before which a client does not know the session. */
  private greet(session: OpenSession): acp.ResumeSessionResponse {
    const availableCommands = session.controls.commands;
    if (availableCommands.length) {
      setImmediate(session.send, { sessionUpdate: "available_commands_update", availableCommands });
    }
    return session.controls.describe(session.state);
  }

  private get limit(): number {
    return this.server.options.maxSessions ?? DEFAULT_MAX_SESSIONS;
  }

  private mustHaveRoom(): void {
    if ([...this.open.values()].filter(({ running }) => running).length < this.limit) return;
    throw new acp.RequestError(
      -32603,
      `The limit of ${this.limit} sessions running at once is reached. Wait for one, or stop it.`,
    );
  }

  /** Past the limit, the session that has been idle longest gives up its MCP servers until its next prompt. */
  private activate(session: OpenSession): void {
    this.mustHaveRoom();
    this.open.delete(session.id);
    const active = [...this.open.values()].filter(({ mcp }) => mcp.started);
    const idle = active.length >= this.limit ? active.find(({ running }) => !running) : undefined;
    if (idle) void this.track(idle.mcp.stop());
    this.open.set(session.id, session);
    session.mcp.start();
  }

  private track(release: Promise<void>): Promise<void> {
    this.releases.add(release);
    return release.finally(() => this.releases.delete(release));
  }
}

function mustBeIdle(session: OpenSession | undefined): void {
  if (session?.running) throw acp.RequestError.invalidRequest(undefined, "this session is already running a prompt");
}

function absolute(path: string): string {
  if (!isAbsolute(path)) throw invalid(`${JSON.stringify(path)} is not an absolute path`);
  return resolve(path);
}
