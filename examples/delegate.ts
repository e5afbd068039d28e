// An ADK agent that hands its edits to Claude: `npx tsx examples/delegate.ts "TASK"`, with GEMINI_API_KEY set.
import { InMemoryRunner, isFinalResponse, LlmAgent, stringifyContent } from "@google/adk";
import { AcpAgentTool } from "gangway/adk";

const coder = new AcpAgentTool({
  name: "coder",
  description: "Reads and edits the files of this folder.",
  agent: "claude",
  permissions: ({ tool }) => (tool.kind === "edit" ? "allow_once" : "reject_once"),
});

const agent = new LlmAgent({
  name: "lead",
  model: "gemini-flash-latest",
  instruction: "Hand each change to the coder, then tell the user what was done.",
  tools: [coder],
});

const newMessage = { role: "user", parts: [{ text: process.argv[2] ?? "Translate greeting.txt into Korean." }] };
for await (const event of new InMemoryRunner({ agent }).runEphemeral({ userId: "me", newMessage })) {
  if (isFinalResponse(event)) console.log(event.errorMessage ?? stringifyContent(event));
}
