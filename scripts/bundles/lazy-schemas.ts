import { readFile } from "node:fs/promises";
import type { Plugin } from "esbuild";

const SCHEMAS = /@agentclientprotocol[\\/]sdk[\\/].*zod\.gen\.js$/;

/**
 * The ACP SDK builds some 300 zod schemas as it loads, which takes longer than the rest of it, and one side of a
 * connection uses few of them. This builds the same schemas, each when it first parses.
 */
export const lazySchemas: Plugin = {
  name: "lazy-schemas",
  setup(bundle) {
    bundle.onLoad({ filter: SCHEMAS }, async ({ path }) => {
      const [imports, ...parts] = (await readFile(path, "utf8")).split(/^export const (?=z\w+ = )/m);
      if (!parts.length) throw new Error(`${path} no longer declares its schemas as "export const".`);
      const names = new Set(parts.map((part) => part.slice(0, part.indexOf(" "))));
      const declarations = Array.from(names, (name, index) => {
        const value = parts[index]!.slice(`${name} = `.length);
        const withCalls = value.replace(/\bz\w+/g, (word) => (names.has(word) ? `${word}Once()` : word));
        return `let ${name}Built;
          function ${name}Once() { return ${name}Built ??= ${withCalls}
          }
          export const ${name} = /* @__PURE__ */ z.lazy(${name}Once);`;
      });
      return { contents: [imports, ...declarations].join("\n") };
    });
  },
};
