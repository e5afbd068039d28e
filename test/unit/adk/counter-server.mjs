// An MCP server with state, which tells where it runs and prints its secret as careless servers do.
import { McpServer } from "@modelcontextprotocol/sdk/server/mcp.js";
import { StdioServerTransport } from "@modelcontextprotocol/sdk/server/stdio.js";

const { TOKEN, OPENAI_API_KEY } = process.env;
console.error(`Starting with ${TOKEN}`);
let count = 0;
const server = new McpServer({ name: "counter", version: "1.0.0" });
const report = () => {
  const text = JSON.stringify({ count, pid: process.pid, cwd: process.cwd(), token: !!TOKEN, key: !!OPENAI_API_KEY });
  return { content: [{ type: "text", text }] };
};
server.registerTool("count", { description: "Counts up." }, () => (count++, report()));
server.registerTool("peek", { description: "Tells the count.", annotations: { readOnlyHint: true } }, report);
server.registerTool("flood", { description: "Answers with too much." }, () => ({
  content: [{ type: "text", text: "x".repeat(33 * 2 ** 20) }],
}));
await server.connect(new StdioServerTransport());
