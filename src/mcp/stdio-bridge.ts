// The program that an agent starts as a stdio server: it joins its stdin and stdout to a path of the gateway.
import { Agent, request } from "node:http";

function quit(reason: string): never {
  console.error(`Gangway's MCP bridge: ${reason}`);
  process.exit(1);
}

process.on("uncaughtException", (error) => quit(`the chat that made this server is closed (${error.message}).`));
const headers = {
  authorization: process.env.GANGWAY_MCP_AUTHORIZATION ?? "",
  connection: "Upgrade",
  upgrade: "mcp-lines",
};
// An agent of its own ignores the proxy variables.
request(process.argv[2] ?? "", { headers, agent: new Agent() })
  .on("response", (response) => quit(`refused with status ${response.statusCode}.`))
  .on("upgrade", (_, socket) => {
    socket.setNoDelay(true);
    socket.on("close", () => process.stdout.write("", () => process.exit(0)));
    process.stdin.pipe(socket).pipe(process.stdout);
  })
  .end();
