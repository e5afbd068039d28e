// A conforming agent with every capability that the check tries. Its argument names one fault to commit.
import readline from "node:readline";

const fault = process.argv[2];
const is = (name) => fault === name;
const send = (message) => console.log(JSON.stringify({ jsonrpc: "2.0", ...message }));
const update = (sessionId, update) => send({ method: "session/update", params: { sessionId, update } });
const say = (sessionId, text) =>
  update(sessionId, { sessionUpdate: "agent_message_chunk", content: { type: "text", text } });
const refuse = (code) => {
  throw { code, message: "Refused" };
};
const sessions = new Map();
const session = (id) =>
  sessions.get(id) ?? refuse(is("errors/unknown-session") || is("capabilities/load-unknown") ? -32603 : -32002);
const options = ["model", "effort"].map((id) => ({
  id,
  name: id,
  type: "select",
  currentValue: "a",
  options: [{ value: "a", name: "A" }],
}));
const marks = "list title status options fork resume close archive delete additionalDirectories systemPrompt".split(
  " ",
);
let count = 0;

/** What each rule about messages forbids, done during a turn. */
const misdeeds = {
  "messages/stdout-noise": () => console.log("Thinking..."),
  "messages/json-rpc": () => console.log(JSON.stringify({ method: "_ping", params: {} })),
  "messages/schema": (id) => update(id, { sessionUpdate: "tool_call", toolCallId: "t", title: "T", status: "done" }),
  "messages/stray-response": () => send({ id: "nobody", result: {} }),
  "messages/unknown-session": () => say("elsewhere", "Hello"),
  "messages/relative-path": (id) =>
    update(id, { sessionUpdate: "tool_call", toolCallId: "t", title: "T", locations: [{ path: "a.txt" }] }),
  "messages/unadvertised": (sessionId) =>
    send({ id: `r${count++}`, method: "fs/read_text_file", params: { sessionId, path: "/a" } }),
  "messages/unknown-tool-call": (id) =>
    update(id, { sessionUpdate: "tool_call_update", toolCallId: "t", status: "completed" }),
  "messages/unknown-terminal": (id) =>
    update(id, {
      sessionUpdate: "tool_call",
      toolCallId: "t",
      title: "T",
      content: [{ type: "terminal", terminalId: "x" }],
    }),
  "messages/unknown-field": (id) => update(id, { sessionUpdate: "session_info_update", Title: "T" }),
  "messages/unknown-method": () => send({ method: "vendor/ping", params: {} }),
};

const handlers = {
  initialize: () => ({
    protocolVersion: is("handshake/initialize") ? 7 : 1,
    agentInfo: is("handshake/agent-info") ? undefined : { name: "faulty", version: "1" },
    agentCapabilities: {
      loadSession: true,
      promptCapabilities: { image: true, audio: true, embeddedContext: true },
      mcpCapabilities: { http: true, sse: true },
      sessionCapabilities: Object.fromEntries(marks.map((name) => [name, {}])),
      auth: { status: {}, logout: {} },
      quota: {},
      providers: {},
    },
  }),
  async "session/new"({ cwd, mcpServers, additionalDirectories, systemPrompt }) {
    if (is("signed-out")) refuse(-32000);
    if (is("sessions/new") || (is("mcp/accepted") && mcpServers.length)) refuse(-32603);
    if (is("capabilities/additional-directories") && additionalDirectories) refuse(-32602);
    if (is("capabilities/system-prompt") && systemPrompt) refuse(-32602);
    for (const server of mcpServers) if (!is(`mcp/${server.type ?? "stdio"}`)) await greet(server);
    const sessionId = `s${is("sessions/unique") ? 0 : count++}`;
    sessions.set(sessionId, { cwd, said: [] });
    if (is("messages/early-update"))
      update(sessionId, { sessionUpdate: "available_commands_update", availableCommands: [] });
    const modes = {
      currentModeId: is("sessions/set-mode") ? "other" : "ask",
      availableModes: [{ id: "ask", name: "Ask" }],
    };
    return { sessionId, modes, configOptions: options };
  },
  async "session/prompt"({ sessionId, prompt }) {
    if (!prompt) refuse(is("errors/invalid-params") ? -32603 : -32602);
    const state = session(sessionId);
    const fails = {
      resource_link: "prompt/resource-link",
      image: "capabilities/image",
      audio: "capabilities/audio",
      resource: "capabilities/embedded-context",
    };
    if (is("prompt/text") || (prompt[1] && is(fails[prompt[1].type]))) refuse(-32603);
    if (is("messages/unanswered")) process.exit(3);
    if (is("cancel/recovers") && state.wasCancelled) return { stopReason: "cancelled" };
    misdeeds[fault]?.(sessionId);
    if (is("asks")) {
      const choices = ["allow_once", "reject_once"].map((kind) => ({ kind, optionId: kind, name: kind }));
      send({
        id: `p${count++}`,
        method: "session/request_permission",
        params: { sessionId, toolCall: { toolCallId: "p" }, options: choices },
      });
    }
    say(sessionId, "OK");
    state.said.push("OK");
    if (!prompt[0].text.startsWith("Count")) return { stopReason: "end_turn" };
    if (is("busy")) {
      // Ends the turn without ever having read the cancel.
      Atomics.wait(new Int32Array(new SharedArrayBuffer(4)), 0, 0, 400);
      return { stopReason: "end_turn" };
    }
    const by = await new Promise((resolve) => (state.stop = resolve));
    state.wasCancelled = true;
    if (is("messages/content-after-cancel")) setImmediate(say, sessionId, "and another thing");
    if (is("messages/cancel-ignored")) await new Promise((resolve) => setTimeout(resolve, 1200));
    return { stopReason: is(by) || is("messages/cancel-ignored") ? "end_turn" : "cancelled" };
  },
  "session/cancel": ({ sessionId }) => sessions.get(sessionId)?.stop?.("cancel/stops"),
  "session/close": ({ sessionId }) => (session(sessionId).stop?.("capabilities/close-cancels"), {}),
  "session/load"({ sessionId }) {
    const { said } = session(sessionId);
    const replay = () => said.forEach((text) => say(sessionId, text));
    if (is("messages/misplaced-history")) setImmediate(replay);
    else if (!is("capabilities/load")) replay();
    return {};
  },
  "session/list": ({ cwd }) => ({
    sessions: [...sessions]
      .filter(([, it]) => it.cwd === cwd || is("capabilities/list"))
      .map(([sessionId, { cwd }]) => ({ sessionId, cwd })),
  }),
  "session/delete"({ sessionId }) {
    if (is("capabilities/delete-unknown")) session(sessionId);
    if (!is("capabilities/delete")) sessions.delete(sessionId);
    return {};
  },
  "session/fork": ({ sessionId }) => ({ sessionId: is("capabilities/fork") ? sessionId : `s${count++}` }),
  "session/set_config_option": () => ({ configOptions: options.slice(0, is("sessions/set-option") ? 1 : 2) }),
  "session/set_title": ({ title }) => ({ title }),
  "session/options": () => ({ configOptions: options }),
  "session/status": () => ({ status: "open" }),
  "auth/status": () => ({ state: "not_required" }),
  "quota/status": () => ({ pools: [] }),
  "providers/list": () => ({ providers: [] }),
  ...Object.fromEntries(["set_mode", "resume", "archive", "unarchive"].map((name) => [`session/${name}`, () => ({})])),
};

/** Advertised, and never implemented. */
const missing = {
  "capabilities/title": "session/set_title",
  "capabilities/auth-status": "auth/status",
  "capabilities/quota": "quota/status",
  "capabilities/providers": "providers/list",
  ...Object.fromEntries(
    ["status", "options", "resume", "close", "archive"].map((name) => [`capabilities/${name}`, `session/${name}`]),
  ),
};
delete handlers[missing[fault]];

/** The real MCP client only for the sound agent, since it is slow to load. */
async function greet({ type = "stdio", url, command, args }) {
  if (fault)
    return fetch(url ? url + (type === "sse" ? "/messages" : "") : args.at(-1), { method: "POST", body: "{}" });
  const load = (name) => import(`@modelcontextprotocol/sdk/client/${name}.js`);
  const transport = {
    stdio: async () => new (await load("stdio")).StdioClientTransport({ command, args }),
    http: async () => new (await load("streamableHttp")).StreamableHTTPClientTransport(new URL(url)),
    sse: async () => new (await load("sse")).SSEClientTransport(new URL(url)),
  }[type];
  const client = new (await load("index")).Client({ name: "faulty", version: "1" });
  await client.connect(await transport());
  if ((await client.listTools()).tools.length !== 1) refuse(-32603);
  await client.close();
}

if (is("leaks")) {
  console.error(`The key ${process.env.PROVIDER_API_KEY} is not valid <&>`);
  process.exit(1);
}

const input = readline.createInterface({ input: process.stdin });
input.on("close", () => (is("shutdown/end-of-input") ? setInterval(() => {}, 1000) : process.exit(0)));
input.on("line", async (line) => {
  if (is("silent")) return;
  if (!line.startsWith("{")) return is("errors/malformed-line") ? process.exit(1) : undefined;
  const { id, method, params } = JSON.parse(line);
  if (!method) return;
  if (id === undefined && !handlers[method]) return is("errors/unknown-notification") ? process.exit(1) : undefined;
  let answer;
  try {
    answer = {
      result: await (handlers[method] ?? (() => refuse(is("errors/unknown-method") ? -32603 : -32601)))(params),
    };
  } catch ({ code = -32603, message }) {
    answer = { error: { code, message } };
  }
  if (id === undefined) return;
  send({ id: is("errors/string-id") ? Number(id) : id, ...answer });
  if (is("messages/answered-twice")) send({ id, ...answer });
});
