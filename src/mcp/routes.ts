// Decides how a server reaches an agent: as it is written, or through the gateway.
import type { McpCapabilities, McpServer } from "@agentclientprotocol/sdk/unstable";
import type { Account } from "./account.js";
import type { Endpoint } from "./gateway.js";
import { Relay, type RelayOptions } from "./relay.js";
import { isSocketUrl, scrub, type Server } from "./server.js";
import { startLocal, type Upstream } from "./transports.js";

/** An agent's capabilities, and the parts of its profile that concern MCP. */
export interface Recipient extends McpCapabilities {
  cwd: string;
  dropsStdioMcp?: boolean;
  waitsForMcp?: boolean;
}

/** Whether the server, sent as it is, would fail, hold up the agent or show a secret. */
export function needsBridge(server: Server, agent: Recipient): boolean {
  if (agent.waitsForMcp || server.hidesSecret) return true;
  if (server.type !== "stdio") return !agent[server.type] || isSocketUrl(server.url) || server.clientId !== undefined;
  // ACP has no field for a folder or for removing a variable, and not every agent can start a Windows script.
  const inexpressible = server.cwd !== agent.cwd || Object.values(server.env).includes(null);
  return inexpressible || /\.(cmd|bat)$/i.test(server.command) || (agent.dropsStdioMcp === true && agent.http === true);
}

/** How the agent reaches the gateway. HTTP costs no process, but carries the secret, which a proxy must not see. */
export function gatewayTransport(agent: Recipient, env: NodeJS.ProcessEnv): "http" | "stdio" {
  if (!agent.http) return "stdio";
  const proxied = Object.entries(env).some(([name, value]) => value && /^(https?|all)_proxy$/i.test(name));
  return agent.dropsStdioMcp || !proxied ? "http" : "stdio";
}

export function asWritten(name: string, server: Server): McpServer {
  const pairs = (values: Record<string, string | null>): { name: string; value: string }[] =>
    Object.entries(values).map(([name, value]) => ({ name, value: value ?? "" }));
  return server.type === "stdio"
    ? { name, command: server.command, args: server.args, env: pairs(server.env) }
    : { type: server.type, name, url: server.url, headers: pairs(server.headers) };
}

export function bridged(server: Server, options: Omit<RelayOptions, "open" | "scrub">, account?: Account): Endpoint {
  const open = async (stopWaiting: () => void): Promise<Upstream> => {
    if (server.type === "stdio") return startLocal(server);
    const { RemoteTransport } = await import("./remote.js");
    return new RemoteTransport(server, account?.fetcher(stopWaiting) ?? fetch);
  };
  return (agent) => {
    new Relay(agent, { ...options, open, scrub: (text) => scrub(text, server) });
    return agent.start();
  };
}
