import { cp, mkdir, readFile, writeFile } from "node:fs/promises";
import type { Plugin } from "esbuild";
import { FOR_NODE } from "./common.js";
import { build } from "./notices.js";

const SDK = "@agentclientprotocol/sdk";

/** For the extension's bundle: ajv and the schema stay in a file that is read only when the workbench is first used. */
export const workbenchApart: Plugin = {
  name: "workbench-apart",
  setup(extension) {
    extension.onResolve({ filter: /^\.\/toolbox\.js$/ }, () => ({ path: "./workbench.cjs", external: true }));
    // The editor provides `vscode` to `require` only.
    extension.initialOptions.supported = { ...extension.initialOptions.supported, "dynamic-import": false };
  },
};

export async function bundleWorkbench(): Promise<void> {
  const entryPoints = ["src/editor/workbench/toolbox.ts"];
  await Promise.all([
    build({ ...FOR_NODE, entryPoints, outfile: "dist/workbench.cjs", format: "cjs", external: ["vscode"] }),
    bundleScaffolds(),
  ]);
}

/** What New Agent copies. The plain agent gets the SDK in one file, so that it runs before any install. */
async function bundleScaffolds(): Promise<void> {
  await cp("examples/new-agent", "dist/scaffolds", { recursive: true });
  const { dependencies, peerDependencies } = JSON.parse(await readFile("package.json", "utf8")) as Record<
    string,
    Record<string, string>
  >;
  const manifest = (path: string, fields: object): Promise<void> =>
    writeFile(
      `dist/scaffolds/${path}/package.json`,
      `${JSON.stringify({ private: true, type: "module", ...fields }, null, 2)}\n`,
    );
  await mkdir("dist/scaffolds/sdk-copy");
  await Promise.all([
    manifest("adk", { dependencies: { "@google/adk": peerDependencies?.["@google/adk"], zod: dependencies?.zod } }),
    manifest("sdk", { dependencies: { [SDK]: dependencies?.[SDK], zod: dependencies?.zod } }),
    manifest("sdk-copy", { name: SDK, version: "0.0.0", exports: "./index.js" }),
    cp(`node_modules/${SDK}/LICENSE`, "dist/scaffolds/sdk-copy/LICENSE"),
    build({ ...FOR_NODE, entryPoints: [SDK], outfile: "dist/scaffolds/sdk-copy/index.js", format: "esm" }),
  ]);
}
