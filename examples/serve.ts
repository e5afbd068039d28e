// An ADK agent for any ACP client. Give the client the command `npx tsx examples/serve.ts`, and GEMINI_API_KEY.
import { appendFile } from "node:fs/promises";
import { join } from "node:path";
import { FunctionTool, LlmAgent } from "@google/adk";
import { acpSession, serve } from "gangway/adk";
import { z } from "zod";

const addNote = new FunctionTool({
  name: "add_note",
  description: "Adds a line to NOTES.md.",
  parameters: z.object({ text: z.string() }),
  requireConfirmation: true,
  async execute({ text }, context) {
    await appendFile(join(acpSession(context!).cwd, "NOTES.md"), `- ${text}\n`);
    return "Noted.";
  },
});

await serve({
  name: "notes",
  agent: new LlmAgent({
    name: "notes",
    model: "gemini-flash-latest",
    instruction: (context) => `Keep the user's notes. Be ${acpSession(context).mode}.`,
    tools: [addNote],
  }),
  controls: {
    modes: [
      { id: "brief", name: "Brief" },
      { id: "thorough", name: "Thorough" },
    ],
  },
});
