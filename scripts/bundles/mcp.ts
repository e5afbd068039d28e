import { FOR_NODE } from "./common.js";
import { build } from "./notices.js";

export async function bundleMcp(outfile = "dist/mcp-bridge.cjs"): Promise<void> {
  await build({ ...FOR_NODE, entryPoints: ["src/mcp/stdio-bridge.ts"], outfile, format: "cjs" });
}
