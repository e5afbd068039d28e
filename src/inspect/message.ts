export type JsonObject = Record<string, unknown>;
export type Side = "agent" | "client";

export function isObject(value: unknown): value is JsonObject {
  return typeof value === "object" && value !== null && !Array.isArray(value);
}

/** Follows a dotted path through a value that may have any shape. */
export function pick(value: unknown, path: string): unknown {
  for (const key of path.split(".")) value = isObject(value) ? value[key] : undefined;
  return value;
}

export function textAt(value: unknown, path: string): string | undefined {
  const found = pick(value, path);
  return typeof found === "string" ? found : undefined;
}

export function listAt(value: unknown, path: string): unknown[] {
  const found = pick(value, path);
  return Array.isArray(found) ? found : [];
}

export function parseJson(text: string): unknown {
  try {
    return JSON.parse(text);
  } catch {
    return undefined;
  }
}

/** Undefined for a line that does not even try to be JSON-RPC, such as a banner or a JSON log record. */
export function parseMessage(text: string): JsonObject | undefined {
  const value = parseJson(text);
  if (!isObject(value)) return undefined;
  const answers = "id" in value && ("result" in value || "error" in value);
  return "jsonrpc" in value || answers || ("method" in value && "params" in value) ? value : undefined;
}

export type MessageKind = "request" | "notification" | "response";

export function kindOf(message: JsonObject): MessageKind {
  if (!("method" in message)) return "response";
  return "id" in message ? "request" : "notification";
}

/** Keeps the id 1 apart from the id "1". */
export function idKey(message: JsonObject): string {
  return brief(message.id, 200);
}

export function clip(text: string, maxChars: number): string {
  return text.length > maxChars ? `${text.slice(0, maxChars)}…` : text;
}

/** Names a value in a sentence. */
export function brief(value: unknown, maxChars = 60): string {
  if (Array.isArray(value)) return "an array";
  if (isObject(value)) return "an object";
  return typeof value === "string" ? JSON.stringify(clip(value, maxChars)) : String(value);
}

/** The updates that make up a conversation, as opposed to those that tell of a session's state. */
export const CONTENT_UPDATES: ReadonlySet<unknown> = new Set([
  "user_message_chunk",
  "agent_message_chunk",
  "agent_thought_chunk",
  "tool_call",
  "tool_call_update",
]);
