// Which capability each part of the protocol needs.
import { isObject, listAt, pick, textAt, type JsonObject, type Side } from "./message.js";
import type { Fault } from "./rules.js";

const session = (name: string): string => `sessionCapabilities.${name}`;

/** Keyed by the side that sends, then by a method, an update or a type. The values are paths in the peer's capabilities. */
const NEEDS: Record<Side, Map<unknown, string>> = {
  agent: new Map([
    ["fs/read_text_file", "fs.readTextFile"],
    ["fs/write_text_file", "fs.writeTextFile"],
    ...["create", "output", "wait_for_exit", "kill", "release"].map(
      (name) => [`terminal/${name}`, "terminal"] as const,
    ),
    ["elicitation form", "elicitation.form"],
    ["elicitation url", "elicitation.url"],
    ["plan_update", "plan"],
    ["plan_removed", "plan"],
    ["notice", "session.notices"],
    ["compaction_update", "session.compaction"],
    ["compaction_summary_chunk", "session.compaction"],
    ["prompt_suggestions_update", "session.promptSuggestions"],
    ["cursor_update", "session.cursors"],
    ["subagent_update", "subagents"],
    ["session_message", "subagents"],
    ["session_message_chunk", "subagents"],
    ["boolean option", "session.configOptions.boolean"],
    ["terminal sign-in", "auth.terminal"],
  ]),
  client: new Map([
    ["session/load", "loadSession"],
    ...["list", "delete", "resume", "close", "fork", "archive", "status", "options"].map(
      (name) => [`session/${name}`, session(name)] as const,
    ),
    ["session/unarchive", session("archive")],
    ["session/set_title", session("title")],
    ["additionalDirectories", session("additionalDirectories")],
    ["systemPrompt", session("systemPrompt")],
    ["override mode", session("systemPrompt.mode.override")],
    ["logout", "auth.logout"],
    ["auth/status", "auth.status"],
    ["quota/status", "quota"],
    ...["list", "set", "disable"].map((name) => [`providers/${name}`, "providers"] as const),
    ["image content", "promptCapabilities.image"],
    ["audio content", "promptCapabilities.audio"],
    ["resource content", "promptCapabilities.embeddedContext"],
    ...["http", "sse", "acp"].map((name) => [`${name} server`, `mcpCapabilities.${name}`] as const),
  ]),
};

export function unadvertisedUses(message: JsonObject, sender: Side, peerCapabilities: unknown): Fault[] {
  const faults: Fault[] = [];
  const use = (field: string, feature: unknown): void => {
    const needed = NEEDS[sender].get(feature);
    if (!needed || pick(peerCapabilities, needed)) return;
    const peer = sender === "agent" ? "client" : "agent";
    const problem = `The ${peer} did not advertise ${needed}, which ${String(feature)} needs.`;
    faults.push({ rule: "unadvertised", field, problem, mend: `Check ${peer}Capabilities.${needed} first.` });
  };
  const useTypes = (path: string, noun: string): void =>
    listAt(message, path).forEach((item, index) => use(`${path}[${index}].type`, `${textAt(item, "type")} ${noun}`));

  use("method", message.method);
  if (sender === "agent") {
    use("params.update.sessionUpdate", pick(message, "params.update.sessionUpdate"));
    if (message.method === "elicitation/create") use("params.mode", `elicitation ${textAt(message, "params.mode")}`);
    useTypes("params.update.configOptions", "option");
    useTypes("result.configOptions", "option");
    useTypes("result.authMethods", "sign-in");
  } else {
    useTypes("params.prompt", "content");
    useTypes("params.mcpServers", "server");
    if (pick(message, "params.systemPrompt")) use("params.systemPrompt", "systemPrompt");
    use("params.systemPrompt.mode", `${textAt(message, "params.systemPrompt.mode")} mode`);
    if (listAt(message, "params.additionalDirectories").length)
      use("params.additionalDirectories", "additionalDirectories");
  }
  return faults;
}

export interface Capability {
  name: string;
  advertised: boolean;
}

/** All that `side` advertised, and all that it could have. */
export function listCapabilities(side: Side, capabilities: unknown): Capability[] {
  const names = new Set(NEEDS[side === "agent" ? "client" : "agent"].values());
  const collect = (value: unknown, path: string[]): void => {
    const inner = isObject(value) && path.length < 4 ? Object.entries(value) : [];
    if (!inner.length && path.length) names.add(path.join("."));
    for (const [key, item] of inner.slice(0, 50)) collect(item, [...path, key]);
  };
  collect(capabilities, []);
  // A key in `_meta` may hold dots, so a name that leads nowhere was still advertised if it is custom.
  const advertised = (name: string): boolean => Boolean(pick(capabilities, name) ?? name.includes("_meta."));
  return [...names].sort().map((name) => ({ name, advertised: advertised(name) }));
}
