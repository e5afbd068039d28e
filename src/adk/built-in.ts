// One entry for all that `gangway serve` needs without a file, so that the bundle holds only that much of ADK.
export { codingAgent } from "./coding/agent.js";
export { serve } from "./server/serve.js";
export { tourAgent } from "./tour/agent.js";
