import { codingAgent } from "./coding/agent.js";
import { serve } from "./server/serve.js";
import { tourAgent } from "./tour/agent.js";

export function serveBuiltIn(agent: "coding" | "tour"): Promise<void> {
  return serve((agent === "tour" ? tourAgent : codingAgent)(process.env));
}
