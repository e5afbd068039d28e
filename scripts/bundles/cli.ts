import { build } from "esbuild";
import { FOR_NODE, REQUIRE_BANNER } from "./common.js";

export async function bundleCli(): Promise<void> {
  await build({
    ...FOR_NODE,
    entryPoints: { cli: "src/cli/main.ts" },
    outdir: "dist",
    chunkNames: "cli/[name]-[hash]",
    format: "esm",
    splitting: true,
    banner: { js: REQUIRE_BANNER },
  });
}
