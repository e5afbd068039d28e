import type * as acp from "@agentclientprotocol/sdk/unstable";
import { isCompactedEvent, REQUEST_INPUT_FUNCTION_CALL_NAME, type Event } from "@google/adk";
import type { Part } from "../genai.js";
import { toBlock } from "./content.js";
import type { ToolCallDetails } from "./options.js";
import type { Send, ToolCalls } from "./tool-calls.js";

/** Keys of `customMetadata`: what ACP says about an event and ADK has no field for. */
export const PROMPT = "acp:prompt";
export const TOOL_CALLS = "acp:toolCalls";

/** Text that has gone out in chunks, and whose whole has not arrived. */
export interface Streamed extends Pick<Event, "author" | "branch" | "invocationId"> {
  messageId: string;
  thought: boolean;
  text: string;
}

/** ADK's own calls, which pause a run and are no tools. */
export function isFrameworkCall(name: string | undefined): boolean {
  return name?.startsWith("adk_request_") ?? false;
}

/** Turns ADK's events into session updates, live and in a replay alike. */
export class Narrator {
  private readonly streams = new Map<string, Streamed>();

  constructor(
    private readonly send: Send,
    private readonly calls: ToolCalls,
  ) {}

  get unfinished(): Streamed[] {
    return [...this.streams.values()];
  }

  tell(event: Event): void {
    if (isCompactedEvent(event)) return;
    const prompt = event.customMetadata?.[PROMPT] as acp.ContentBlock[] | undefined;
    for (const content of prompt ?? [])
      this.send({ sessionUpdate: "user_message_chunk", messageId: event.id, content });
    if (prompt) return;
    const parts = event.content?.parts ?? [];
    for (const part of parts) {
      const { functionCall: call, functionResponse: response } = part;
      if (call) this.called(event, call);
      else if (response) this.answered(event, response);
      else this.said(event, part);
    }
    if (!event.partial && parts.some((part) => part.text || part.functionResponse)) {
      for (const thought of [true, false]) this.streams.delete(streamKey(event, thought));
    }
  }

  private called(event: Event, { id, name = "", args = {} }: NonNullable<Part["functionCall"]>): void {
    if (name === REQUEST_INPUT_FUNCTION_CALL_NAME && typeof args.message === "string") {
      this.send({ sessionUpdate: "agent_message_chunk", messageId: id, content: { type: "text", text: args.message } });
    } else if (id && !isFrameworkCall(name)) this.calls.announce(id, name, args);
  }

  private answered(
    event: Event,
    { id, name = "", response: result = {} }: NonNullable<Part["functionResponse"]>,
  ): void {
    if (!id || isFrameworkCall(name)) return;
    // A workflow's ToolNode stores a result and no call.
    this.calls.announce(id, name, {});
    const details = (event.customMetadata?.[TOOL_CALLS] as Record<string, ToolCallDetails> | undefined)?.[id];
    if (details && !this.calls.resultOf(id)) this.calls.show(id, details);
    this.calls.finish(id, result);
  }

  private said(event: Event, part: Part): void {
    const thought = part.thought ?? false;
    const key = streamKey(event, thought);
    let stream = this.streams.get(key);
    let { text } = part;
    if (text && event.partial) {
      const { author, branch, invocationId, id } = event;
      stream ??= { author, branch, invocationId, thought, text: "", messageId: messageId(id, thought) };
      stream.text += text;
      this.streams.set(key, stream);
    } else if (text && stream) {
      // The whole repeats its chunks, and may end with text that came in none of them.
      const rest = text.startsWith(stream.text) ? text.slice(stream.text.length) : "";
      stream.text = stream.text.slice(text.length - rest.length);
      text = rest;
    }
    const content = toBlock({ ...part, text });
    if (!content) return;
    const sessionUpdate =
      event.author === "user" ? "user_message_chunk" : thought ? "agent_thought_chunk" : "agent_message_chunk";
    this.send({ sessionUpdate, messageId: stream?.messageId ?? messageId(event.id, thought), content });
  }
}

function streamKey({ author, branch }: Event, thought: boolean): string {
  return `${thought} ${author} ${branch}`;
}

function messageId(eventId: string, thought: boolean): string {
  return thought ? `${eventId}-thought` : eventId;
}
