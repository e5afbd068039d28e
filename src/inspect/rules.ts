import type { Side } from "./message.js";

/** A mandatory rule is a MUST of the specification or of JSON-RPC. An advisory one is a SHOULD, or trips up clients. */
export type Level = "mandatory" | "advisory";

interface Rule {
  level: Level;
  title: string;
  /** The page of the specification, under `SPECIFICATION`. */
  page: string;
}

const must = (title: string, page: string): Rule => ({ level: "mandatory", title, page });
const should = (title: string, page: string): Rule => ({ level: "advisory", title, page });

export const SPECIFICATION = "https://agentclientprotocol.com/protocol/v1/";

export const RULES = {
  "stdout-noise": must("Stdout carries only protocol messages", "transports"),
  "json-rpc": must("Every message is JSON-RPC 2.0", "overview"),
  schema: must("Every message fits the schema", "schema"),
  unanswered: must("Every request is answered", "overview"),
  "answered-twice": must("No request is answered twice", "overview"),
  "stray-response": must("Every response answers a request", "overview"),
  "unknown-session": must("Messages name a session that exists", "session-setup"),
  "content-after-cancel": must("No content follows a cancelled turn", "prompt-turn#cancellation"),
  "cancel-ignored": must("A cancelled turn ends as cancelled", "prompt-turn#cancellation"),
  "misplaced-history": must("History comes before the answer to load, and never with resume", "session-setup"),
  "relative-path": must("Paths are absolute", "overview"),
  unadvertised: must("Only advertised capabilities are used", "initialization#capabilities"),
  "unknown-tool-call": should("A tool call is announced before it is updated", "tool-calls"),
  "unknown-terminal": should("An embedded terminal comes from terminal/create", "terminals"),
  "early-update": should("A session's updates follow the answer that names it", "session-setup"),
  "unknown-field": should("Custom fields stay in _meta", "extensibility"),
  "unknown-method": should("Custom methods start with an underscore", "extensibility"),
} satisfies Record<string, Rule>;

export type RuleId = keyof typeof RULES;

/** What is wrong with one message. */
export interface Fault {
  rule: RuleId;
  /** A path into the message, such as `params.update.content[0].path`. Empty for the whole line. */
  field: string;
  problem: string;
  mend: string;
}

export interface Finding extends Fault {
  /** The line that it is about. */
  seq: number;
  level: Level;
  by: Side;
}

export function describeFault({ field, problem, mend }: Fault): string {
  return `${field && `${field}: `}${problem} ${mend}`;
}
