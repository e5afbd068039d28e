import { randomUUID } from "node:crypto";
import type { IncomingMessage, ServerResponse } from "node:http";
import { StreamableHTTPServerTransport } from "@modelcontextprotocol/sdk/server/streamableHttp.js";
import type { Transport } from "@modelcontextprotocol/sdk/shared/transport.js";
import type { JSONRPCMessage, RequestId } from "@modelcontextprotocol/sdk/types.js";
import { MAX_MESSAGE_BYTES } from "./transports.js";

const MAX_HELD_MESSAGES = 100;

/**
 * One Streamable HTTP session of the agent. A relayed server does not say which request a message belongs to,
 * and the SDK drops a message that has no open stream, so this picks the stream or holds the message.
 */
export class HttpSession implements Transport {
  onmessage?: (message: JSONRPCMessage) => void;
  onclose?: () => void;
  private readonly inner: StreamableHTTPServerTransport;
  /** The open requests, with their progress tokens. */
  private readonly requests = new Map<RequestId, unknown>();
  private listeners = 0;
  private held: JSONRPCMessage[] = [];

  constructor(sessions: Map<string, HttpSession>, serve: (session: Transport) => Promise<void>) {
    this.inner = new StreamableHTTPServerTransport({
      sessionIdGenerator: randomUUID,
      maxRequestBodySize: MAX_MESSAGE_BYTES,
      onsessioninitialized: (id) => {
        sessions.set(id, this);
        return serve(this);
      },
    });
    this.inner.onmessage = (message) => this.receive(message);
    this.inner.onclose = () => {
      sessions.delete(this.inner.sessionId ?? "");
      this.onclose?.();
    };
  }

  async handle(request: IncomingMessage, response: ServerResponse): Promise<void> {
    const handled = this.inner.handleRequest(request, response);
    if (request.method === "GET") {
      // By the next turn of the event loop, the SDK has opened the stream.
      setImmediate(() => {
        if (response.closed) return;
        this.listeners++;
        response.on("close", () => this.listeners--);
        this.flush();
      });
    }
    await handled;
  }

  start(): Promise<void> {
    return this.inner.start();
  }

  close(): Promise<void> {
    return this.inner.close();
  }

  async send(message: JSONRPCMessage): Promise<void> {
    if (!("method" in message)) {
      if (message.id !== undefined && this.requests.delete(message.id)) await this.inner.send(message);
      return;
    }
    const open = [...this.requests];
    if (message.method === "notifications/progress") {
      const owner = open.find(([, token]) => token === message.params?.progressToken);
      if (owner) return this.inner.send(message, { relatedRequestId: owner[0] });
    }
    if (this.listeners) return this.inner.send(message);
    const latest = open.at(-1);
    if (latest) return this.inner.send(message, { relatedRequestId: latest[0] });
    if (this.held.push(message) > MAX_HELD_MESSAGES) this.held.shift();
  }

  private receive(message: JSONRPCMessage): void {
    if ("method" in message && "id" in message) {
      this.requests.set(message.id, message.params?._meta?.progressToken);
      this.flush();
    } else if ("method" in message && message.method === "notifications/cancelled") {
      // A cancelled request gets no answer, so nothing else would end its stream.
      const id = message.params?.requestId as RequestId;
      if (this.requests.delete(id)) this.inner.closeSSEStream(id);
    }
    this.onmessage?.(message);
  }

  private flush(): void {
    for (const message of this.held.splice(0)) this.send(message).catch(() => {});
  }
}
