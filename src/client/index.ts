// `gangway/client`: ACP agents from code.
export { RequestError } from "@agentclientprotocol/sdk/unstable";
export type { ContentBlock, McpServer, PermissionOption } from "@agentclientprotocol/sdk/unstable";
export type { CommandOutput, CommandRequest, ExitStatus, RunningCommand } from "../terminals/command.js";
export type { Attachment, StopReason, ToolContent, ToolEntry as ToolCall, ToolKind } from "../thread/entries.js";
export { TOOL_KINDS } from "../thread/entries.js";
export type { ConfigOption, Plan, SlashCommand, Usage } from "../thread/state.js";
export { AgentFailure, describeError } from "./errors.js";
export type { AgentLaunch } from "./launch.js";
export { localTerminals, type FileHost, type TerminalHost } from "./library/hosts.js";
export { promptAgent, streamAgent } from "./library/one-shot.js";
export type { AgentOptions } from "./library/options.js";
export type { Decision, PermissionPolicy, PermissionRequest } from "./library/permissions.js";
export type { Prompt } from "./library/prompt.js";
export { AgentSession, type SessionStatus } from "./library/session.js";
export type { TurnEvent, TurnResult } from "./library/turn.js";
