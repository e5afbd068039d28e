import assert from "node:assert/strict";
import path from "node:path";
import { it } from "node:test";
import { pathToFileURL } from "node:url";
import { build } from "esbuild";
import fc from "fast-check";
import * as z from "zod";
import { lazySchemas } from "../../../scripts/bundles/lazy-schemas.js";
import { REPOSITORY } from "../../../scripts/editor/vsix.js";
import { scratch } from "../../support/scratch.js";

const SOURCE = path.join(REPOSITORY, "node_modules/@agentclientprotocol/sdk/dist/v1/unstable/schema/zod.gen.js");

const outfile = path.join(scratch(), "schemas.mjs");
await build({
  entryPoints: [SOURCE],
  outfile,
  bundle: true,
  format: "esm",
  alias: { "zod/v4": import.meta.resolve("zod") },
  external: ["file:*"],
  plugins: [lazySchemas],
});
const lazy: Record<string, z.ZodLazy<z.ZodType>> = await import(pathToFileURL(outfile).href);
const original: Record<string, z.ZodType> = await import(pathToFileURL(SOURCE).href);

it("gives each of the SDK's schemas, with the same shape", () => {
  assert.deepEqual(Object.keys(lazy), Object.keys(original));
  const shape = (schema: z.ZodType) => z.toJSONSchema(schema, { io: "input", unrepresentable: "any" });
  for (const [name, schema] of Object.entries(original))
    assert.deepEqual(shape(lazy[name]!.unwrap()), shape(schema), name);
});

it("takes, mends and refuses the messages that the SDK's own schemas do", () => {
  const junk = fc.jsonValue({ maxDepth: 1 });
  const block = fc.record(
    { type: fc.constantFrom("text", "image", "resource_link", "_own"), text: fc.oneof(fc.string(), junk), _meta: junk },
    { requiredKeys: ["type"] },
  );
  const message = fc.record({ sessionId: fc.oneof(fc.string(), junk), prompt: fc.array(block, { maxLength: 2 }) });
  const verdicts = new Set<boolean>();
  const property = fc.property(message, (value) => {
    const [ours, theirs] = [lazy, original].map((schemas) => schemas.zPromptRequest!.safeParse(value));
    assert.deepEqual([ours!.data, ours!.error?.issues], [theirs!.data, theirs!.error?.issues]);
    verdicts.add(ours!.success);
  });
  fc.assert(property, { seed: 1, numRuns: 300 });
  assert.equal(verdicts.size, 2);
});
