import { readFile, stat } from "node:fs/promises";
import path from "node:path";

/** The servers that an agent finds when it reads `.mcp.json` itself: as strict JSON, here and in every folder above. */
export async function projectServerNames(folder: string): Promise<string[]> {
  const parent = path.dirname(folder);
  const own = namesIn(path.join(folder, ".mcp.json")).catch(() => []);
  return (await Promise.all([own, parent === folder ? [] : projectServerNames(parent)])).flat();
}

async function namesIn(file: string): Promise<string[]> {
  if (!(await stat(file)).isFile()) return [];
  const { mcpServers } = JSON.parse(new TextDecoder().decode(await readFile(file))) as { mcpServers: object };
  return Object.keys(mcpServers);
}
