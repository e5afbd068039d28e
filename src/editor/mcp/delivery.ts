// Gets servers to one agent process, and tells the chat when a bridged one is in trouble.
import type { McpServer } from "@agentclientprotocol/sdk/unstable";
import type * as vscode from "vscode";
import type { ChatHandle, ConnectedAgent } from "../../chats/ports.js";
import { Account } from "../../mcp/account.js";
import type { Listing } from "../../mcp/catalog.js";
import { Gateway } from "../../mcp/gateway.js";
import { PATIENCE_MS } from "../../mcp/relay.js";
import { quoted } from "../../mcp/resolve.js";
import { asWritten, bridged, gatewayTransport, needsBridge, type Recipient } from "../../mcp/routes.js";
import { maySignIn, scrub, type Server } from "../../mcp/server.js";
import type { Vault } from "../../mcp/vault.js";
import { signInUser } from "./questions.js";
import type { Reports } from "./reports.js";

/** For a server that the user reconnects for. */
const LONG_PATIENCE_MS = 60_000;

export class Delivery {
  /** The last trouble of each bridged server, by id. */
  readonly troubles = new Map<string, string>();
  usesSignIn = false;
  private readonly gateway: Gateway;
  private readonly recipient: Recipient;
  private readonly over: "http" | "stdio";

  constructor(
    private readonly chat: ChatHandle,
    { capabilities, profile }: ConnectedAgent,
    /** Aborts when the agent process ends. */
    readonly signal: AbortSignal,
    private readonly shared: { context: vscode.ExtensionContext; vault: Vault },
    private readonly reports: Reports,
  ) {
    this.gateway = new Gateway(shared.context.asAbsolutePath("dist/mcp-bridge.cjs"), signal);
    this.recipient = { ...capabilities.mcpCapabilities, ...profile, cwd: chat.roots[0] };
    this.over = gatewayTransport(this.recipient, process.env);
  }

  get reached(): boolean {
    return this.gateway.reached;
  }

  async send(listing: Listing, name: string, server: Server): Promise<{ sent: McpServer; status: string }> {
    const user = signInUser(this.chat, listing);
    const account = maySignIn(server) ? new Account(server, this.shared.vault, user, this.signal) : undefined;
    const signedIn = await account?.isSignedIn();
    this.usesSignIn ||= signedIn === true;
    if (!signedIn && !needsBridge(server, this.recipient)) {
      if (account) this.probe(listing, server, account);
      return { sent: asWritten(name, server), status: `Sent to the agent (${server.type}).` };
    }

    const { id } = listing;
    const subject = `The MCP server ${quoted(listing.name)}`;
    const endpoint = bridged(
      server,
      {
        name,
        patienceMs: this.reports.awaited.has(id) ? LONG_PATIENCE_MS : PATIENCE_MS,
        onReady: () => {
          this.troubles.delete(id);
          this.reports.withdraw(`failed ${id}`);
        },
        onFailure: ({ message, output }) => {
          if (account?.refused) this.troubles.set(id, "Not signed in.");
          else this.failed(listing, message, output);
        },
        onSlow: () => {
          this.troubles.set(id, "It is slow to answer.");
          this.reports.once("info", `${subject} is slow to answer`, "The chat goes on without it until it does.");
        },
        onUnnoticed: () => {
          const question = { title: `${subject} is ready now`, detail: "The agent has not asked for its tools yet." };
          this.reports.offerReconnect(`ready ${id}`, question, this.signal, () => this.reports.awaited.add(id));
        },
      },
      account,
    );
    const sent = await this.gateway.offer(name, this.over, endpoint);
    return { sent, status: `Sent through Gangway's bridge (${server.type} to ${this.over}).` };
  }

  sendEditor(name: string): Promise<McpServer> {
    return this.gateway.offer(name, this.over, async (agent) => {
      const { serveEditor } = await import("./tools/server.js");
      await serveEditor(this.chat, agent);
    });
  }

  /** Beside the session's start, so that no wait for the network comes before it. */
  private probe(listing: Listing, server: Server, account: Account): void {
    const question = {
      title: `You are signed in to ${quoted(listing.name)}`,
      detail: "The agent gets its tools when it reconnects.",
    };
    account.probe().then(
      (signedIn) => signedIn && this.reports.offerReconnect(`ready ${listing.id}`, question, this.signal),
      (error: Error) => this.failed(listing, scrub(error.message, server)),
    );
  }

  /** A question and not a notice, so that the server's output is never stored. */
  private failed({ id, name }: Listing, detail: string, output?: string): void {
    if (this.signal.aborted) return;
    this.troubles.set(id, `Failed. ${detail}`);
    const title = `The MCP server ${quoted(name)} failed`;
    this.reports.offerReconnect(
      `failed ${id}`,
      { title, severity: "warning", detail, code: output || undefined },
      this.signal,
    );
  }
}
