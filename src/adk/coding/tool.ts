import type { BaseTool, Context } from "@google/adk";
import * as z from "zod";
import { UNREADABLE_ARGUMENTS } from "../models/ai-sdk-llm.js";
import { PlainTool } from "../plain-tool.js";

/** The most that one call hands to the model. */
export const MAX_RESULT_CHARS = 50_000;

/** Smaller models send null for a parameter that they mean to leave out. */
export function defineTool<Shape extends z.ZodRawShape>(
  name: string,
  description: string,
  shape: Shape,
  run: (args: z.infer<z.ZodObject<Shape>>, context: Context) => Promise<unknown>,
): BaseTool {
  const parameters = z.object(shape);
  const { $schema: _, ...schema } = z.toJSONSchema(parameters, { io: "input" });
  return new PlainTool({
    name,
    description,
    schema,
    run: async (args, context) => {
      if (UNREADABLE_ARGUMENTS in args) throw new Error("The arguments were not a valid JSON object.");
      const parsed = parameters.safeParse(
        Object.fromEntries(Object.entries(args).filter(([, value]) => value !== null)),
      );
      if (!parsed.success) throw new Error(`Invalid arguments:\n${z.prettifyError(parsed.error)}`);
      return run(parsed.data, context);
    },
  });
}
