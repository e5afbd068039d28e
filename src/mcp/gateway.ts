// The one listener of an agent process. Every server that Gangway runs or relays for it is a path here.
import { randomBytes } from "node:crypto";
import { createServer, STATUS_CODES, type IncomingMessage, type ServerResponse } from "node:http";
import { PassThrough, type Duplex } from "node:stream";
import type { McpServer } from "@agentclientprotocol/sdk/unstable";
import type { Transport } from "@modelcontextprotocol/sdk/shared/transport.js";
import type { HttpSession } from "./http-session.js";
import { isForeign, isSecret, listen } from "./loopback.js";
import { LineTransport } from "./transports.js";

const MAX_SESSIONS = 256;

/** Serves one MCP session of the agent. It starts the transport. */
export type Endpoint = (agent: Transport) => Promise<void>;

export class Gateway {
  /** Whether the agent has ever called. */
  reached = false;
  private readonly authorization = `Bearer ${randomBytes(32).toString("base64url")}`;
  private readonly endpoints = new Map<string, Endpoint>();
  private readonly httpSessions = new Map<string, HttpSession>();
  private readonly sockets = new Set<Duplex>();
  private port?: Promise<number>;

  constructor(
    /** The path of the bundled stdio bridge. */
    private readonly bridge: string,
    private readonly signal: AbortSignal,
  ) {}

  /** Returns what the agent needs to reach `endpoint`. Nothing is loaded or started before it does. */
  async offer(name: string, over: "http" | "stdio", endpoint: Endpoint): Promise<McpServer> {
    this.endpoints.set(`/${name}`, endpoint);
    const url = `http://127.0.0.1:${await (this.port ??= this.open())}/${name}`;
    if (over === "http")
      return { type: "http", name, url, headers: [{ name: "Authorization", value: this.authorization }] };
    const env = [
      { name: "ELECTRON_RUN_AS_NODE", value: "1" },
      { name: "GANGWAY_MCP_AUTHORIZATION", value: this.authorization },
    ];
    return { name, command: process.execPath, args: [this.bridge, url], env };
  }

  private open(): Promise<number> {
    // An agent keeps its connection between calls; closing an idle one could race with its next request.
    const server = createServer({ keepAliveTimeout: 0 }, (request, response) => {
      this.request(request, response).catch(() => response.destroy());
    });
    server.on("upgrade", (request, socket) => this.upgrade(request, socket));
    this.signal.addEventListener("abort", () => {
      for (const socket of this.sockets) socket.destroy();
      for (const session of this.httpSessions.values()) void session.close();
    });
    return listen(server, 0, this.signal);
  }

  /** The endpoint, or the status to refuse with. */
  private admit(request: IncomingMessage): Endpoint | number {
    if (isForeign(request)) return 403;
    const endpoint = this.endpoints.get(request.url ?? "");
    if (!isSecret(request.headers.authorization, this.authorization)) return 401;
    this.reached = true;
    const isFull = this.sockets.size + this.httpSessions.size >= MAX_SESSIONS;
    return isFull && !request.headers["mcp-session-id"] ? 429 : (endpoint ?? 404);
  }

  private async request(request: IncomingMessage, response: ServerResponse): Promise<void> {
    const endpoint = this.admit(request);
    if (typeof endpoint === "number") return void response.writeHead(endpoint).end();
    const id = request.headers["mcp-session-id"];
    if (id !== undefined) {
      const session = this.httpSessions.get(String(id));
      return session ? session.handle(request, response) : void response.writeHead(404).end();
    }
    const { HttpSession } = await import("./http-session.js");
    if (!this.signal.aborted) await new HttpSession(this.httpSessions, endpoint).handle(request, response);
  }

  /** The stdio bridge takes over its connection and speaks lines on it. */
  private upgrade(request: IncomingMessage, socket: Duplex): void {
    socket.on("error", () => {});
    const endpoint = this.admit(request);
    if (typeof endpoint === "number") return void socket.end(`HTTP/1.1 ${endpoint} ${STATUS_CODES[endpoint]}\r\n\r\n`);
    socket.write("HTTP/1.1 101 Switching Protocols\r\nConnection: Upgrade\r\nUpgrade: mcp-lines\r\n\r\n");
    // An HTTP server's socket refuses to decode text itself.
    const transport = new LineTransport(socket.pipe(new PassThrough()), socket, () => socket.destroy());
    this.sockets.add(socket);
    socket.on("end", () => socket.end());
    socket.on("close", () => {
      this.sockets.delete(socket);
      void transport.close();
    });
    endpoint(transport).catch(() => socket.destroy());
  }
}
