// Two prompts to one agent, which may edit but not run commands: `npx tsx examples/client.ts [AGENT]`.
import { AgentSession } from "gangway/client";

const session = await AgentSession.open({
  agent: process.argv[2] ?? "claude",
  permissions: ({ tool }) => (["read", "search", "edit"].includes(tool.kind) ? "allow_once" : "reject_once"),
});

try {
  for await (const event of session.stream("Translate greeting.txt into Korean.")) {
    if (event.type === "text") process.stdout.write(event.text);
    if (event.type === "permission") console.log(`\n${event.tool.title}: ${event.option?.kind ?? "cancelled"}`);
  }
  const { text } = await session.prompt("Write a commit subject for that change.");
  console.log(`\nSubject: ${text}`);
} finally {
  await session.close();
}
