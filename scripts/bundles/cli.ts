import { readFile } from "node:fs/promises";
import type { Plugin } from "esbuild";
import { FOR_NODE, REQUIRE_BANNER } from "./common.js";
import { build } from "./notices.js";

const ADK_FILE = /[\\/]@google[\\/]adk[\\/]dist[\\/]esm[\\/]/;
/** The one module that hands all of ADK to users' files. */
const NEEDS_ALL = /[\\/]agent-file\.ts$/;

/** ADK's optional peers. A user who needs one installs ADK, and that copy is used. */
const OPTIONAL = [
  ...["sqlite", "postgresql", "mysql", "mariadb", "mssql"].map((driver) => `@mikro-orm/${driver}`),
  "@google-cloud/storage",
  "@google-cloud/opentelemetry-*",
  "express",
];

/**
 * Keeps what the coding agent does not use of ADK out of the chunks that it loads. ADK does not declare its files free
 * of side effects, so this holds for the pinned version only, and the tests run on the bundle.
 */
const leanAdk: Plugin = {
  name: "lean-adk",
  setup(bundle) {
    bundle.onResolve({ filter: /^(@google\/adk$|\.)/ }, async ({ path, importer, resolveDir, kind, pluginData }) => {
      const isEntry = path === "@google/adk";
      if (pluginData || !(isEntry || ADK_FILE.test(importer))) return undefined;
      const found = await bundle.resolve(path, { importer, resolveDir, kind, pluginData: true });
      // A second identity for the index: the first is kept whole, and would bring every file along.
      return { ...found, sideEffects: false, suffix: isEntry && !NEEDS_ALL.test(importer) ? "?lean" : "" };
    });
    // Each file begins with two lines that make its own `require`, which hides what it requires from esbuild.
    bundle.onLoad({ filter: ADK_FILE }, async ({ path }) => ({
      contents: (await readFile(path, "utf8")).replace(/^.*topLevelCreateRequire.*$/gm, ""),
    }));
  },
};

export async function bundleCli(): Promise<void> {
  await build({
    ...FOR_NODE,
    entryPoints: { cli: "src/cli/main.ts" },
    outdir: "dist",
    chunkNames: "cli/[name]-[hash]",
    format: "esm",
    splitting: true,
    banner: { js: REQUIRE_BANNER },
    external: OPTIONAL,
    plugins: [leanAdk],
  });
}
