// The library `gangway/adk`.
export { acpSession } from "./server/current.js";
export type {
  AcpSession,
  Command,
  Mode,
  Peer,
  ServedAgent,
  ServeOptions,
  SessionControls,
  ToolCallDetails,
} from "./server/options.js";
export { serve } from "./server/serve.js";
export { FileSessionService } from "./store/file-session-service.js";
export * from "./delegate/index.js";
