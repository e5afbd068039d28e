import { fileURLToPath } from "node:url";
import { parseArgs } from "node:util";
import type * as BuiltIn from "../adk/built-in.js";
import { cacheFolder } from "../adk/home.js";
import { requireWarm } from "./warm-bundle.js";

const USAGE = `Usage: gangway serve [agent-file]

Serves an agent to one ACP client on stdin and stdout.

  agent-file   A TypeScript or JavaScript file that exports an ADK agent as rootAgent, or an App as app.
               Without it, the bundled coding agent.
  --tour       The scripted tour in place of the coding agent.

Environment:
  GANGWAY_MODEL   The coding agent's model: google/…, anthropic/…, openai/… or openai-compatible/…, with the
                  provider's usual key variable, and OPENAI_BASE_URL for a compatible server.
  GANGWAY_HOME    Where sessions and compiled code are kept. By default, your data and cache folders.
`;

export async function main(args: string[]): Promise<number> {
  const { values, positionals } = parseArgs({
    args,
    allowPositionals: true,
    options: { help: { type: "boolean", short: "h" }, tour: { type: "boolean" } },
  });
  const [file] = positionals;
  if (values.help || positionals.length > (values.tour ? 0 : 1)) {
    (values.help ? process.stdout : process.stderr).write(USAGE);
    return values.help ? 0 : 2;
  }
  if (process.stdin.isTTY) process.stderr.write("Waiting for an ACP client on stdin. To chat here, use gangway run.\n");
  if (file === undefined) await builtIn().serveBuiltIn(values.tour ? "tour" : "coding");
  else await (await import("../adk/agent-file.js")).serveFile(file);
  return 0;
}

function builtIn(): typeof BuiltIn {
  return requireWarm(fileURLToPath(new URL("built-in.cjs", import.meta.url)), cacheFolder());
}
