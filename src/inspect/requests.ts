// Hand-written requests: their schema, for completion, and their first drafts.
import { parse, printParseErrorCode, type ParseError } from "jsonc-parser";
import { isObject, type JsonObject } from "./message.js";
import { DEFINITIONS, METHODS, skeletonOf, type Schema } from "./schema.js";

export interface Callable {
  method: string;
  about: string;
  definition: string;
}

export const CALLABLE: readonly Callable[] = [...METHODS.agent].flatMap(([method, { request, notification }]) => {
  const definition = request ?? notification;
  const paragraphs = DEFINITIONS[definition ?? ""]?.description?.split("\n\n") ?? [];
  const about = paragraphs.find((text) => !/^(\*\*|This capability)/.test(text))?.replaceAll("\n", " ") ?? "";
  return definition ? [{ method, about, definition }] : [];
});

/** Describes `{ method, params }`, with the params that belong to the method. */
export function requestSchema(): Schema {
  const method = { type: "string", examples: CALLABLE.map((callable) => callable.method) };
  const cases = CALLABLE.map(({ method, definition }) => ({
    if: { required: ["method"], properties: { method: { const: method } } },
    // oxlint-disable-next-line unicorn/no-thenable -- a keyword of JSON Schema
    then: { properties: { params: { $ref: `#/$defs/${definition}` } } },
  }));
  return { type: "object", required: ["method"], properties: { method }, allOf: cases, $defs: DEFINITIONS };
}

export function draftParams({ definition }: Callable, known: JsonObject): unknown {
  return skeletonOf(DEFINITIONS[definition] ?? {}, {
    prompt: [{ type: "text", text: "" }],
    protocolVersion: 1,
    ...known,
  });
}

export interface HandWritten {
  method: string;
  params: unknown;
  isNotification: boolean;
}

/** Only the syntax is checked: how an agent takes bad params is worth trying. */
export function parseRequest(text: string): HandWritten {
  const errors: ParseError[] = [];
  const value: unknown = parse(text, errors, { allowTrailingComma: true });
  const [error] = errors;
  if (error) {
    const line = text.slice(0, error.offset).split("\n").length;
    throw new Error(`The request is not JSON: ${printParseErrorCode(error.error)} on line ${line}.`);
  }
  if (!isObject(value) || typeof value.method !== "string") throw new Error('The request needs a "method".');
  const known = METHODS.agent.get(value.method);
  return { method: value.method, params: value.params, isNotification: known !== undefined && !known.request };
}
