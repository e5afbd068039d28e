// An agent built with Google's Agent Development Kit. Gangway serves it over ACP, and restarts it when you save.
import { BaseLlm, FunctionTool, LlmAgent, type LlmRequest, type LlmResponse } from "@google/adk";
import { z } from "zod";

const countWords = new FunctionTool({
  name: "count_words",
  description: "Counts the words in a text.",
  parameters: z.object({ text: z.string() }),
  execute({ text }) {
    // Set a breakpoint on the next line, then run "Gangway: Debug Agent".
    const words = text.split(/\s+/).filter(Boolean);
    return { count: words.length };
  },
});

/** Stands in for a model, so that the agent works without a key: it calls the tool, then tells the result. */
class PracticeModel extends BaseLlm {
  async *generateContentAsync({ contents }: LlmRequest): AsyncGenerator<LlmResponse> {
    const [last] = contents.at(-1)?.parts ?? [];
    const result = last?.functionResponse?.response;
    const part = result
      ? { text: `Words in your message: ${JSON.stringify(result.count ?? result)}` }
      : { functionCall: { name: countWords.name, args: { text: last?.text ?? "" } } };
    yield { content: { role: "model", parts: [part] } };
  }

  connect(): never {
    throw new Error("The practice model has no live mode.");
  }
}

export const rootAgent = new LlmAgent({
  name: "word_counter",
  // For a real model, write its name here, such as "gemini-2.5-flash", and set GEMINI_API_KEY.
  model: new PracticeModel({ model: "practice" }),
  instruction: "You count words. Use your tool; never guess.",
  tools: [countWords],
});
