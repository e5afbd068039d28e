import { cp, mkdir, readFile, writeFile } from "node:fs/promises";
import { FOR_NODE } from "./common.js";
import { build } from "./notices.js";

const SDK = "@agentclientprotocol/sdk";

/** The export thread, and what New Agent copies. The plain agent gets the SDK in one file, to run before any install. */
export async function bundleWorkbench(): Promise<void> {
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
    build({
      ...FOR_NODE,
      entryPoints: ["src/inspect/trace-worker.ts"],
      outfile: "dist/trace-worker.cjs",
      format: "cjs",
    }),
  ]);
}
