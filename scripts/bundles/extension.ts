import { FOR_NODE } from "./common.js";
import { build } from "./notices.js";
import { workbenchApart } from "./workbench.js";

export async function bundleExtension(): Promise<void> {
  await build({
    ...FOR_NODE,
    entryPoints: ["src/editor/extension.ts"],
    outfile: "dist/extension.cjs",
    format: "cjs",
    external: ["vscode"],
    plugins: [workbenchApart],
  });
}
