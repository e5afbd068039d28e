// A scripted model on loopback. aimock speaks each provider's API; the server in front of it records requests,
// and sends the items of OpenAI's Responses API that aimock lacks.
import { once } from "node:events";
import http from "node:http";
import type { AddressInfo } from "node:net";
import { text } from "node:stream/consumers";
import { type FixtureResponse, LLMock } from "@copilotkit/aimock";

export type Call = { tool: string; args: object } | { item: object };
export type Reply = { say?: string; think?: string; call?: Call } | { error: string; status: number };

export interface ModelRequest {
  path: string;
  /** The body as it was sent. */
  text: string;
  body: any;
  /** The names of the tools on offer. */
  tools: string[];
}

function toolNames(body: any): string[] {
  const tools: any[] = body?.tools ?? [];
  return tools
    .flatMap((tool) => tool.functionDeclarations ?? tool.function ?? tool)
    .map((tool) => tool.name ?? tool.type);
}

function fixtureResponse(reply: Reply, id: string): FixtureResponse {
  if ("error" in reply) return { error: { message: reply.error }, status: reply.status };
  const { say: content, think: reasoning, call } = reply;
  if (!call || !("tool" in call)) return { content: content ?? "", reasoning };
  const toolCalls = [{ id, name: call.tool, arguments: JSON.stringify(call.args) }];
  return content ? { content, toolCalls, reasoning } : { toolCalls, reasoning };
}

function sendItem(response: http.ServerResponse, item: object, id: string, say: string | undefined): void {
  const message = {
    type: "message",
    role: "assistant",
    id: `msg_${id}`,
    content: [{ type: "output_text", text: say }],
  };
  const items = [...(say ? [message] : []), { id: `item_${id}`, call_id: id, status: "completed", ...item }];
  const usage = { input_tokens: 1, output_tokens: 1, total_tokens: 2 };
  const events = [
    { type: "response.created", response: { id } },
    ...items.map((item, output_index) => ({ type: "response.output_item.done", output_index, item })),
    { type: "response.completed", response: { id, usage } },
  ];
  response.writeHead(200, { "content-type": "text/event-stream" });
  response.end(events.map((event) => `event: ${event.type}\ndata: ${JSON.stringify(event)}\n\n`).join(""));
}

export async function startModel(answer: (request: ModelRequest) => Promise<Reply>) {
  const mock = await LLMock.create({ host: "127.0.0.1", port: 0, logLevel: "silent", journalMaxEntries: 1 });
  let replies = 0;

  const serve = async (request: http.IncomingMessage, response: http.ServerResponse): Promise<void> => {
    const { url: path = "/", method } = request;
    const sent = await text(request);
    const id = `call_${Date.now().toString(36)}_${++replies}`;
    if (sent && !/count_?tokens/i.test(path)) {
      const body = JSON.parse(sent);
      const reply = await answer({ path, text: sent, body, tools: toolNames(body) });
      if ("call" in reply && reply.call && "item" in reply.call)
        return sendItem(response, reply.call.item, id, reply.say);
      mock.addFixture({ match: { context: id }, response: fixtureResponse(reply, id) });
    }
    const headers = { "content-type": "application/json", "x-aimock-context": id };
    const forwarded = http.request(mock.url + path, { method, headers }, (answered) =>
      answered.pipe(response.writeHead(answered.statusCode ?? 500, answered.headers)),
    );
    forwarded.on("error", () => response.destroy()).end(sent);
  };
  const server = http.createServer((request, response) => {
    serve(request, response).catch((error: unknown) => response.writeHead(400).end(String(error)));
  });
  await once(server.listen(0, "127.0.0.1"), "listening");

  return {
    url: `http://127.0.0.1:${(server.address() as AddressInfo).port}`,
    async close(): Promise<void> {
      server.close().closeAllConnections();
      await mock.stop();
    },
  };
}
