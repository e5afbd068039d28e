import type { Plugin } from "esbuild";
import { FOR_NODE, REQUIRE_BANNER } from "./common.js";
import { build } from "./notices.js";

const wiringApart: Plugin = {
  name: "wiring-apart",
  setup: (entry) =>
    entry.onResolve({ filter: /^\.\/wiring\.js$/ }, () => ({ path: "./host/wiring.js", external: true })),
};

/** Every editor gives `vscode` to `require`, and not every one to `import`. */
const vscodeByRequire: Plugin = {
  name: "vscode-by-require",
  setup(host) {
    host.onResolve({ filter: /^vscode$/ }, ({ path, namespace }) =>
      namespace === "vscode" ? { path, external: true } : { path, namespace: "vscode" },
    );
    host.onLoad({ filter: /^/, namespace: "vscode" }, () => ({ contents: 'module.exports = require("vscode");' }));
  },
};

/** A small entry, and the rest as ES modules, where each `import()` is a file that is read only when it is needed. */
export async function bundleExtension(): Promise<void> {
  await Promise.all([
    build({
      ...FOR_NODE,
      entryPoints: ["src/editor/extension.ts"],
      outfile: "dist/extension.cjs",
      format: "cjs",
      external: ["vscode"],
      plugins: [wiringApart],
    }),
    build({
      ...FOR_NODE,
      entryPoints: ["src/editor/wiring.ts"],
      outdir: "dist/host",
      format: "esm",
      splitting: true,
      banner: { js: REQUIRE_BANNER },
      plugins: [vscodeByRequire],
    }),
  ]);
}
