// The SDK's JSON schema, by method. The unstable one is a superset, and real agents use its extras.
import document from "@agentclientprotocol/sdk/schema/v1/schema.unstable.json" with { type: "json" };
import { isObject, type JsonObject, type MessageKind, type Side } from "./message.js";

export interface Schema {
  $ref?: string;
  type?: string | string[];
  const?: unknown;
  description?: string;
  properties?: Record<string, Schema>;
  required?: string[];
  additionalProperties?: boolean | Schema;
  items?: Schema;
  allOf?: Schema[];
  anyOf?: Schema[];
  oneOf?: Schema[];
  "x-method"?: string;
  "x-side"?: string;
  [keyword: string]: unknown;
}

export const DEFINITIONS = (document as unknown as { $defs: Record<string, Schema> }).$defs;

/** The names of a method's definitions. */
export type Method = Partial<Record<MessageKind, string>>;

/** By the side that handles them. */
export const METHODS: Record<Side, Map<string, Method>> = { agent: methodsOf("agent"), client: methodsOf("client") };

function methodsOf(side: Side): Map<string, Method> {
  const methods = new Map<string, Method>();
  for (const [name, { "x-method": method, "x-side": handler }] of Object.entries(DEFINITIONS)) {
    const kind = /(Request|Response|Notification)$/.exec(name)?.[0].toLowerCase();
    if (!method || !kind || (handler !== side && handler !== "protocol")) continue;
    methods.set(method, { ...methods.get(method), [kind]: name });
  }
  return methods;
}

/** The field and the constant by which a union's variant is chosen. */
export function tagOf(variant: Schema): [string, unknown] | undefined {
  for (const name in variant.properties) {
    const value = variant.properties[name]?.const;
    if (value !== undefined) return [name, value];
  }
  return undefined;
}

/** All the schemas that describe `value`, with references followed and unions narrowed by their tag. */
export function partsOf(schema: Schema, value: unknown, parts: Schema[] = []): Schema[] {
  parts.push(schema);
  const target = schema.$ref && DEFINITIONS[schema.$ref.slice("#/$defs/".length)];
  if (target) partsOf(target, value, parts);
  for (const part of schema.allOf ?? []) partsOf(part, value, parts);
  const variants = schema.oneOf ?? schema.anyOf ?? [];
  const chosen = variants.find((variant) => {
    const tag = tagOf(variant);
    return tag && isObject(value) && value[tag[0]] === tag[1];
  });
  for (const variant of chosen ? [chosen] : variants) partsOf(variant, value, parts);
  return parts;
}

/** A value with just the required fields, for a person to fill in. `known` holds ready values by field name. */
export function skeletonOf(schema: Schema, known: JsonObject): unknown {
  const { allOf = [], $ref, oneOf, anyOf } = schema;
  const variants = oneOf ?? anyOf ?? [];
  const inner = [
    $ref && DEFINITIONS[$ref.slice("#/$defs/".length)],
    ...allOf,
    variants.find((v) => !tagOf(v)) ?? variants[0],
  ];
  const values = inner.flatMap((part) => (part ? [skeletonOf(part, known)] : []));
  if (schema.const !== undefined) return schema.const;
  if (schema.type !== "object") {
    return values[0] ?? { string: "", array: [], boolean: false }[String(schema.type)] ?? 0;
  }
  const own = (schema.required ?? []).map((name) => [
    name,
    known[name] ?? skeletonOf(schema.properties?.[name] ?? {}, known),
  ]);
  return Object.assign(Object.fromEntries(own), ...values);
}
