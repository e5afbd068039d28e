import { build } from "esbuild";
import { FOR_NODE } from "./common.js";

export async function bundleExtension(): Promise<void> {
  await build({
    ...FOR_NODE,
    entryPoints: ["src/editor/extension.ts"],
    outfile: "dist/extension.cjs",
    format: "cjs",
    external: ["vscode"],
  });
}
