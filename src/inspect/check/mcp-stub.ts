// An MCP server with one tool, reachable over each transport, that notes which ones the agent used.
import { randomUUID } from "node:crypto";
import { once } from "node:events";
import { createServer, type IncomingMessage, type ServerResponse } from "node:http";
import type { AddressInfo } from "node:net";
import { text } from "node:stream/consumers";
import type { McpServer } from "@agentclientprotocol/sdk/unstable";
import { parseMessage, pick } from "../message.js";

export type Transport = "stdio" | "http" | "sse";

/** The stdio server relays each line to the HTTP one. */
const RELAY = `require("readline").createInterface({input:process.stdin}).on("line",(body)=>fetch(process.argv[1],{method:"POST",body}).then((r)=>r.text()).then((t)=>t&&console.log(t),()=>process.exit()))`;

export class McpStub {
  readonly contacted = new Set<string>();
  private readonly key = randomUUID();
  private readonly server = createServer(
    (request, response) => void this.serve(request, response).catch(() => response.destroy()),
  );
  private events: ServerResponse | undefined;

  async entry(transport: Transport): Promise<McpServer> {
    if (!this.server.listening) await once(this.server.listen(0, "127.0.0.1"), "listening");
    const url = `http://127.0.0.1:${(this.server.address() as AddressInfo).port}/${this.key}/${transport}`;
    const name = `check_${transport}`;
    if (transport !== "stdio") return { type: transport, name, url, headers: [] };
    return {
      name,
      command: process.execPath,
      args: ["-e", RELAY, url],
      env: [{ name: "ELECTRON_RUN_AS_NODE", value: "1" }],
    };
  }

  close(): void {
    this.server.close().closeAllConnections();
  }

  private async serve(request: IncomingMessage, response: ServerResponse): Promise<void> {
    const [, key, transport = "", endpoint] = (request.url ?? "").split("/");
    if (key !== this.key) return void response.writeHead(404).end();
    if (request.method === "GET" && transport === "sse") {
      this.events = response.writeHead(200, { "content-type": "text/event-stream" });
      return void response.write(`event: endpoint\ndata: ${request.url}/messages\n\n`);
    }
    // Some agents try streamable HTTP on every URL first, and turn to SSE only when that is refused.
    if (request.method !== "POST" || (transport === "sse" && !endpoint)) return void response.writeHead(405).end();
    const { id, method, params } = parseMessage(await text(request)) ?? {};
    this.contacted.add(transport);
    if (id === undefined) return void response.writeHead(202).end();
    const serverInfo = { name: "gangway-check", version: "1" };
    const result = new Map<unknown, object>([
      ["initialize", { protocolVersion: pick(params, "protocolVersion"), capabilities: { tools: {} }, serverInfo }],
      ["tools/list", { tools: [{ name: "ping", description: "Answers pong.", inputSchema: { type: "object" } }] }],
      ["tools/call", { content: [{ type: "text", text: "pong" }] }],
      ["ping", {}],
    ]).get(method);
    const answer = JSON.stringify({
      jsonrpc: "2.0",
      id,
      ...(result ? { result } : { error: { code: -32601, message: "Method not found" } }),
    });
    if (transport !== "sse") return void response.writeHead(200, { "content-type": "application/json" }).end(answer);
    this.events?.write(`event: message\ndata: ${answer}\n\n`);
    response.writeHead(202).end();
  }
}
