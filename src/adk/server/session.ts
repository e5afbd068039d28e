import type * as acp from "@agentclientprotocol/sdk/unstable";
import type { Archive, SessionState, StoredSession } from "./archive.js";
import type { Controls } from "./controls.js";
import type { McpServers } from "./mcp-servers.js";
import { Narrator } from "./narrator.js";
import type { Peer, ServeOptions } from "./options.js";
import { ToolCalls } from "./tool-calls.js";

/** What the sessions of one connection share. */
export interface Server {
  options: ServeOptions;
  archive: Archive;
  peer: Peer;
  promptCapabilities: acp.PromptCapabilities;
}

/** A session that the client has opened on this connection. */
export class OpenSession {
  /** The prompt in progress. */
  running: { cancel(): void; ended: Promise<unknown> } | undefined;
  /** Resolves when the last update has been written. */
  sent: Promise<void> = Promise.resolve();

  constructor(
    readonly server: Server,
    readonly id: string,
    readonly cwd: string,
    readonly state: SessionState,
    public controls: Controls,
    readonly mcp: McpServers,
  ) {}

  readonly send = (update: acp.SessionUpdate): void => {
    // A failed write ends the connection, and with it the session.
    this.sent = this.server.peer.client.notify("session/update", { sessionId: this.id, update }).catch(() => {});
  };

  async update(delta: SessionState): Promise<void> {
    await this.server.archive.update(this.id, delta);
    Object.assign(this.state, delta);
  }

  /** Stores a choice, and tells the client of a new mode in both of the ways that it may be listening. */
  async choose(delta: SessionState): Promise<acp.SessionConfigOption[]> {
    const before = this.controls.mode(this.state);
    await this.update(delta);
    const { modes, configOptions = [] } = this.controls.describe(this.state);
    if (modes && modes.currentModeId !== before?.id) {
      this.send({ sessionUpdate: "current_mode_update", currentModeId: modes.currentModeId });
      this.send({ sessionUpdate: "config_option_update", configOptions });
    }
    return configOptions;
  }

  async replay({ events, state }: StoredSession): Promise<void> {
    const calls = new ToolCalls(this.send, this.cwd, this.server.options.describeTool);
    const narrator = new Narrator(this.send, calls);
    for (const event of events) {
      narrator.tell(event);
      await this.sent;
    }
    calls.finishAll({ error: "The call did not finish." });
    const { "acp:plan": entries, "acp:usage": usage, "acp:title": title } = state;
    if (entries) this.send({ sessionUpdate: "plan", entries });
    if (usage) this.send({ sessionUpdate: "usage_update", ...usage });
    if (title) this.send({ sessionUpdate: "session_info_update", title });
    await this.sent;
  }

  async close(): Promise<void> {
    this.running?.cancel();
    await this.running?.ended.catch(() => {});
    await this.mcp.stop();
  }
}
