import { BaseTool, type Context, type RunAsyncToolRequest } from "@google/adk";
import type { Args } from "./genai.js";

export interface PlainToolOptions {
  name: string;
  description: string;
  /** A JSON Schema, which reaches the model as it is. */
  schema: object;
  needsConfirmation?: boolean;
  run(args: Args, context: Context): Promise<unknown>;
}

/** Unlike `FunctionTool`, it neither narrows the schema to Gemini's dialect nor rewords errors. */
export class PlainTool extends BaseTool {
  constructor(private readonly options: PlainToolOptions) {
    super(options);
  }

  override _getDeclaration(): ReturnType<BaseTool["_getDeclaration"]> {
    return { name: this.name, description: this.description, parametersJsonSchema: this.options.schema };
  }

  override checkRequireConfirmation(): Promise<boolean> {
    return Promise.resolve(this.options.needsConfirmation ?? false);
  }

  override runAsync({ args, toolContext }: RunAsyncToolRequest): Promise<unknown> {
    return this.options.run(args, toolContext);
  }
}
