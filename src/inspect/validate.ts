// Checks one message on its own: its JSON-RPC envelope, and its payload against the schema.
import { Ajv2020, type ErrorObject } from "ajv/dist/2020.js";
import { brief, isObject, kindOf, type JsonObject, type Side } from "./message.js";
import type { Fault } from "./rules.js";
import { DEFINITIONS, METHODS, partsOf, tagOf, type Schema } from "./schema.js";

const MAX_FAULTS = 10;

let ajv: Ajv2020 | undefined;

/** `answers` is the method of the request that a response answers. */
export function validateMessage(message: JsonObject, sender: Side, answers?: string): Fault[] {
  const faults = envelopeFaults(message);
  const kind = kindOf(message);
  if (kind === "response") {
    const definition = METHODS[sender].get(answers ?? "")?.response;
    // The specification's own examples answer with null where there is nothing to say.
    if (definition && "result" in message) faults.push(...validate(definition, message.result ?? {}, "result"));
    return faults;
  }
  if (typeof message.method !== "string" || message.method.startsWith("_")) return faults;
  const method = METHODS[sender === "agent" ? "client" : "agent"].get(message.method);
  const definition = method?.[kind];
  if (definition) faults.push(...validate(definition, message.params ?? {}, "params"));
  else if (method) {
    const [problem, mend] =
      kind === "request"
        ? ["is a notification, and nothing answers it.", "Leave out the id."]
        : ["is a request, and needs an answer.", "Give it an id."];
    faults.push({ rule: "json-rpc", field: "id", problem: `${message.method} ${problem}`, mend });
  } else {
    const problem = `ACP has no method ${brief(message.method)} for the ${sender} to call.`;
    faults.push({ rule: "unknown-method", field: "method", problem, mend: "Check its spelling, or start it with _." });
  }
  return faults;
}

function envelopeFaults(message: JsonObject): Fault[] {
  const faults: Fault[] = [];
  const expect = (holds: boolean, field: string, value: unknown, mend: string): void => {
    const problem = value === undefined ? "It is missing." : `It is ${brief(value)}.`;
    if (!holds) faults.push({ rule: "json-rpc", field, problem, mend });
  };
  const { jsonrpc, id, method, result, error } = message;
  expect(jsonrpc === "2.0", "jsonrpc", jsonrpc, 'Send "2.0".');
  expect(id == null || typeof id === "string" || Number.isInteger(id), "id", id, "Send a string or an integer.");
  if ("method" in message) {
    expect(typeof method === "string", "method", method, "Send a string.");
    return faults;
  }
  expect(id !== undefined, "id", id, "Repeat the id of the request. A notification gets no answer.");
  expect("result" in message !== "error" in message, "result", result, "Send either result or error.");
  if (!isObject(error)) expect(error === undefined, "error", error, "Send an object with code and message.");
  else {
    expect(Number.isInteger(error.code), "error.code", error.code, "Send an integer.");
    expect(typeof error.message === "string", "error.message", error.message, "Send a string.");
  }
  return faults;
}

function validate(definition: string, value: unknown, root: string): Fault[] {
  ajv ??= new Ajv2020({
    allErrors: true,
    verbose: true,
    strict: false,
    validateFormats: false,
    validateSchema: false,
    meta: false,
    inlineRefs: false,
    code: { optimize: false },
  }).addSchema({ $defs: sharpen(DEFINITIONS) }, "acp");
  const check = ajv.getSchema(`acp#/$defs/${definition}`);
  const errors = check?.(value) ? [] : (check?.errors ?? []).slice(0, 20 * MAX_FAULTS);
  const faults = new Map<string, Fault>();
  for (const error of errors) {
    // The errors of each failed variant precede that of their union, and the first says most.
    if (error.keyword === "if" || error.keyword === "anyOf") continue;
    const fault = explain(error, root);
    if (!faults.has(fault.field) || error.keyword === "enum") faults.set(fault.field, fault);
  }
  const found = [...faults.values()];
  findUnknownFields([DEFINITIONS[definition] ?? {}], value, root, found);
  return found.slice(0, MAX_FAULTS);
}

/** Rewrites unions as conditions that accept the same values, so that an error speaks only of the variant meant. */
function sharpen(node: unknown): unknown {
  if (Array.isArray(node)) return node.map(sharpen);
  if (!isObject(node)) return node;
  const whole = Object.fromEntries(Object.entries(node).map(([key, value]) => [key, sharpen(value)])) as Schema;
  const { oneOf, anyOf, discriminator: _, ...rest } = whole;
  const variants = oneOf ?? anyOf;
  if (!Array.isArray(variants)) return whole;
  const [first = {}, second] = variants;
  if (variants.every((variant) => "const" in variant))
    return { ...rest, enum: variants.map((variant) => variant.const) };
  if (variants.length === 2 && second?.type === "null") return { ...rest, if: second, else: first };
  const [tag] = tagOf(first) ?? [];
  if (!tag) return whole;
  const tagged = variants.filter((variant) => tagOf(variant)?.[0] === tag);
  const others = variants.filter((variant) => !tagged.includes(variant));
  const has = (values: unknown[]): Schema => ({
    type: "object",
    required: [tag],
    properties: { [tag]: { enum: values } },
  });
  const known = has(tagged.map((variant) => tagOf(variant)?.[1]));
  const cases = tagged.map((variant) => ({ if: { not: has([tagOf(variant)?.[1]]) }, else: variant }));
  const otherwise = others.length ? { if: known, else: { anyOf: others } } : known;
  return { ...rest, allOf: [...(rest.allOf ?? []), otherwise, ...cases] };
}

function explain({ keyword, instancePath, params, data, message, parentSchema }: ErrorObject, root: string): Fault {
  const field = root + instancePath.replace(/\/(\d+)(?=\/|$)/g, "[$1]").replaceAll("/", ".");
  if (keyword === "required") {
    const name = String(params.missingProperty);
    const wanted = (parentSchema as Schema | undefined)?.properties?.[name];
    const about = Array.isArray(wanted?.enum)
      ? `one of ${wanted.enum.join(", ")}.`
      : wanted?.description?.split("\n\n")[0];
    const mend = about ? `Add it: ${about.replaceAll("\n", " ")}` : "Add it.";
    return { rule: "schema", field: `${field}.${name}`, problem: "This required field is missing.", mend };
  }
  const required = params.type === "object" && (parentSchema as Schema | undefined)?.required;
  const mends: Record<string, string> = {
    enum: `Send one of ${(params.allowedValues as unknown[] | undefined)?.join(", ")}.`,
    type: required
      ? `Send an object with ${required.map((name) => `"${name}"`).join(", ")}.`
      : `Send a value of type ${[params.type].flat().join(" or ")}.`,
  };
  return { rule: "schema", field, problem: `It is ${brief(data)}.`, mend: mends[keyword] ?? `It ${message}.` };
}

/** The schema allows unknown fields, but the SDK strips them, so a misspelt optional field is lost without a word. */
function findUnknownFields(schemas: Schema[], value: unknown, field: string, faults: Fault[]): void {
  if (typeof value !== "object" || value === null || faults.length >= MAX_FAULTS) return;
  const parts = schemas.flatMap((schema) => partsOf(schema, value));
  if (Array.isArray(value)) {
    const items = parts.flatMap((part) => (part.items ? [part.items] : []));
    if (items.length) value.forEach((item, index) => findUnknownFields(items, item, `${field}[${index}]`, faults));
    return;
  }
  const shapes = parts.flatMap((part) => (part.properties ? [part.properties] : []));
  if (!shapes.length || parts.some((part) => part.additionalProperties || part.unevaluatedProperties)) return;
  for (const [name, inner] of Object.entries(value)) {
    const described = shapes.flatMap((shape) => (Object.hasOwn(shape, name) ? [shape[name] as Schema] : []));
    if (described.length) findUnknownFields(described, inner, `${field}.${name}`, faults);
    else if (faults.length < MAX_FAULTS) {
      const bare = (text: string): string => text.toLowerCase().replace(/[_-]/g, "");
      const meant = shapes.flatMap(Object.keys).find((candidate) => bare(candidate) === bare(name));
      const mend = meant ? `Spell it ${meant}.` : "Move it into _meta, or leave it out.";
      faults.push({ rule: "unknown-field", field: `${field}.${name}`, problem: "The schema has no such field.", mend });
    }
  }
}
