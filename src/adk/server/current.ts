import type { ReadonlyContext } from "@google/adk";
import type { AcpSession } from "./options.js";

/** By session id, which the children of an `AgentTool` share with their parent. */
export const runningSessions = new Map<string, AcpSession>();

/** The session that a tool, a callback or an instruction is running in. */
export function acpSession(context: Pick<ReadonlyContext, "invocationContext">): AcpSession {
  const session = runningSessions.get(context.invocationContext.session.id);
  if (!session) throw new Error("This agent is not running a prompt from an ACP client.");
  return session;
}
