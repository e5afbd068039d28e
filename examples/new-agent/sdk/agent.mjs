// An ACP agent on the plain SDK. Gangway restarts it when you save. Stdout is the protocol: log with console.error.
import { randomUUID } from "node:crypto";
import { Readable, Writable } from "node:stream";
import { setTimeout as sleep } from "node:timers/promises";
import * as acp from "@agentclientprotocol/sdk";

/** Each open session, with the way to cancel its running turn. */
const sessions = new Map();

function countWords(text) {
  // Set a breakpoint on the next line, then run "Gangway: Debug Agent".
  const words = text.split(/\s+/).filter(Boolean);
  return words.length;
}

/** One turn. Call your model here, pass it `signal`, and tell the client what happens through `send`. */
async function respond(text, send, signal) {
  const toolCallId = randomUUID();
  await send({ sessionUpdate: "tool_call", toolCallId, title: "Count words", status: "in_progress" });
  const count = countWords(text);
  await send({ sessionUpdate: "tool_call_update", toolCallId, status: "completed", rawOutput: { count } });
  for (const piece of `Words in your message: ${count}`.split(/(?= )/)) {
    await sleep(60, undefined, { signal });
    await send({ sessionUpdate: "agent_message_chunk", content: { type: "text", text: piece } });
  }
}

acp
  .agent({ name: "word-counter" })
  .onRequest("initialize", () => ({
    protocolVersion: acp.PROTOCOL_VERSION,
    agentInfo: { name: "word-counter", version: "0.1.0" },
    agentCapabilities: { sessionCapabilities: { resume: {} } },
  }))
  .onRequest("session/new", () => {
    const sessionId = randomUUID();
    sessions.set(sessionId, new AbortController());
    return { sessionId };
  })
  // This lets a chat go on after a restart. An agent with a memory would read it back here.
  .onRequest("session/resume", ({ params }) => {
    sessions.set(params.sessionId, new AbortController());
    return {};
  })
  .onRequest("session/prompt", async ({ params: { sessionId, prompt }, client }) => {
    if (!sessions.has(sessionId)) throw acp.RequestError.resourceNotFound(sessionId);
    const turn = new AbortController();
    sessions.set(sessionId, turn);
    const text = prompt.map((block) => (block.type === "text" ? block.text : "")).join(" ");
    try {
      await respond(text, (update) => client.notify("session/update", { sessionId, update }), turn.signal);
    } catch (error) {
      if (!turn.signal.aborted) throw error;
    }
    return { stopReason: turn.signal.aborted ? "cancelled" : "end_turn" };
  })
  .onNotification("session/cancel", ({ params }) => sessions.get(params.sessionId)?.abort())
  .connect(acp.ndJsonStream(Writable.toWeb(process.stdout), Readable.toWeb(process.stdin)));
