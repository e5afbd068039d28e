import assert from "node:assert/strict";
import fs from "node:fs";
import { describe, it } from "node:test";
import {
  AgentTool,
  App,
  createEvent,
  FunctionTool,
  LlmAgent,
  ParallelAgent,
  PolicyOutcome,
  SecurityPlugin,
  SequentialAgent,
  ToolNode,
  Workflow,
} from "@google/adk";
import { FileSessionService, type ServedAgent } from "../../../src/adk/index.js";
import { scratch } from "../../support/scratch.js";
import { until } from "../../support/wait.js";
import { calls, choose, says, ScriptedModel, served } from "./support.js";

function tools() {
  const ran: string[] = [];
  const make = (name: string, requireConfirmation: boolean) =>
    new FunctionTool({
      name,
      description: name,
      requireConfirmation,
      execute: (args: any) => (ran.push(`${name}${args.n ?? ""}`), "ran"),
    });
  return { ran, free: make("free", false), gated: make("gated", true) };
}

const llm = (name: string, model: ScriptedModel, more = {}) => new LlmAgent({ name, model, ...more });

describe("confirmation", () => {
  it("asks for each of several calls by its id, and runs only those allowed", async (t) => {
    const { ran, free, gated } = tools();
    const model = new ScriptedModel(
      calls(["free"], ...[1, 2, 3, 4, 5, 6, 7].map((n): [string, object] => ["gated", { n }])),
    );
    const client = await served(t, { agent: llm("helper", model, { tools: [free, gated] }) });
    const answers = [
      choose("allow_once"),
      choose("reject_once"),
      () => ({ outcome: { outcome: "cancelled" } }),
      () => ({ outcome: { outcome: "selected", optionId: "switch" } }),
      () => ({}),
      () => Promise.reject(new Error("The client broke")),
      choose("allow_once"),
    ];
    client.answer = (request) => answers.shift()!(request);
    assert.equal((await client.prompt(await client.open())).stopReason, "end_turn");
    assert.deepEqual(ran, ["free", "gated1", "gated7"]);
    assert.deepEqual(
      client.asked.map(({ toolCall }) => [toolCall.toolCallId, toolCall.rawInput]),
      client
        .calls()
        .slice(1)
        .map((call) => [call.toolCallId, call.rawInput]),
    );
    assert.deepEqual(
      model.results.map((result) => "error" in result),
      [false, false, true, true, true, true, true, false],
    );
  });

  const places: Record<string, (worker: LlmAgent, tool: FunctionTool<any>) => ServedAgent> = {
    "a sub-agent": (worker) =>
      llm("boss", new ScriptedModel(calls(["transfer_to_agent", { agentName: "worker" }])), { subAgents: [worker] }),
    "an AgentTool": (agent) =>
      llm("boss", new ScriptedModel(calls(["worker", { request: "do" }])), { tools: [new AgentTool({ agent })] }),
    "an AgentTool in an AgentTool": (agent) => {
      const middle = llm("middle", new ScriptedModel(calls(["worker", { request: "do" }])), {
        tools: [new AgentTool({ agent })],
      });
      return llm("boss", new ScriptedModel(calls(["middle", { request: "do" }])), {
        tools: [new AgentTool({ agent: middle })],
      });
    },
    "a SequentialAgent": (worker) =>
      new SequentialAgent({ name: "steps", subAgents: [worker, llm("second", new ScriptedModel())] }),
    "a ParallelAgent": (worker) =>
      new ParallelAgent({ name: "both", subAgents: [worker, llm("other", new ScriptedModel())] }),
    "a workflow": (worker) => new Workflow({ name: "flow", edges: [["START", worker]] }),
    "a workflow's ToolNode": (_, tool) => new Workflow({ name: "flow", edges: [["START", new ToolNode(tool)]] }),
  };
  for (const [place, build] of Object.entries(places)) {
    for (const [kind, runs] of [
      ["allow_once", ["gated"]],
      ["reject_once", []],
    ] as const) {
      it(`holds in ${place}: ${kind}`, async (t) => {
        const { ran, gated } = tools();
        const folder = scratch();
        const agent = build(llm("worker", new ScriptedModel(calls(["gated"])), { tools: [gated] }), gated);
        const client = await served(t, { agent, sessionService: new FileSessionService(folder) });
        client.answer = (request) => (assert.deepEqual(ran, []), choose(kind)(request));
        const sessionId = await client.open();
        assert.equal((await client.prompt(sessionId, "{}")).stopReason, "end_turn");
        assert.deepEqual([ran, client.asked.length], [runs, 1]);
        assert.equal(client.calls().find(({ name }) => name === "gated").status, runs.length ? "completed" : "failed");
        await client.request("session/delete", { sessionId });
        assert.deepEqual(
          fs.readdirSync(folder, { recursive: true, encoding: "utf8" }).filter((name) => name.includes(sessionId)),
          [],
        );
      });
    }
  }

  it("gives each run of a ToolNode a call of its own, live and in a replay", async (t) => {
    const client = await served(t, {
      agent: new Workflow({ name: "flow", edges: [["START", new ToolNode(tools().free)]] }),
    });
    const sessionId = await client.open();
    for (const act of [
      () => client.prompt(sessionId, "{}").then(() => client.prompt(sessionId, "{}")),
      () => client.load(sessionId),
    ]) {
      await act();
      assert.equal(new Set(client.calls().map((call) => call.toolCallId)).size, 2);
    }
  });

  it("serves a tool or a plugin that asks while it runs", async (t) => {
    const { ran, free } = tools();
    const pay = new FunctionTool({
      name: "pay",
      description: "Pays",
      execute: (_, context) => {
        if (!context!.toolConfirmation?.confirmed) return context!.requestConfirmation({ hint: "Pay 5 euros?" });
        return void ran.push("pay");
      },
    });
    const policyEngine = {
      evaluate: async ({ tool }: any) => ({
        outcome: tool.name === "free" ? PolicyOutcome.CONFIRM : PolicyOutcome.ALLOW,
      }),
    };
    const model = new ScriptedModel(calls(["pay"], ["free"]), says("a"), calls(["pay"], ["free"]));
    const rootAgent = llm("helper", model, { tools: [pay, free] });
    const client = await served(t, {
      agent: new App({ name: "shop", rootAgent, plugins: [new SecurityPlugin({ policyEngine })] }),
    });
    const sessionId = await client.open();
    await client.prompt(sessionId);
    client.answer = choose("reject_once");
    await client.prompt(sessionId);
    assert.deepEqual([ran, client.asked.length, client.asked[0].toolCall.title], [["pay", "free"], 4, "Pay 5 euros?"]);
    assert.equal(client.text(), "aDone.");
  });

  it("runs no queued call after a cancel, keeps finished results, and takes the next prompt", async (t) => {
    const { ran, free, gated } = tools();
    const model = new ScriptedModel(calls(["free", { n: 1 }], ["gated"], ["free", { n: 2 }]));
    const client = await served(t, { agent: llm("helper", model, { tools: [free, gated] }) });
    const sessionId = await client.open();
    client.answer = (request) => client.cancel(sessionId).then(() => choose("allow_once")(request));
    assert.equal((await client.prompt(sessionId)).stopReason, "cancelled");
    assert.deepEqual(
      client.calls().map(({ status }) => status),
      ["completed", "failed", "failed"],
    );
    assert.equal((await client.prompt(sessionId)).stopReason, "end_turn");
    assert.deepEqual(ran, ["free1"]);
    assert.match(JSON.stringify(model.results), /^\[{"result":"ran"},.*cancelled.*cancelled/);
  });

  it("ends a cancelled turn whose tool never returns", async (t) => {
    const stuck = new FunctionTool({ name: "stuck", description: "Hangs", execute: () => new Promise(() => {}) });
    const client = await served(t, { agent: llm("helper", new ScriptedModel(calls(["stuck"])), { tools: [stuck] }) });
    const sessionId = await client.open();
    const turn = client.prompt(sessionId);
    await until("the call", () => client.calls()[0]?.status === "in_progress");
    await client.cancel(sessionId);
    assert.equal((await turn).stopReason, "cancelled");
    assert.equal((await client.prompt(sessionId)).stopReason, "end_turn");
  });

  it("answers the calls that a crash left open, without running them", async (t) => {
    const { ran, free } = tools();
    const [model, sessionService] = [new ScriptedModel(), new FileSessionService(scratch())];
    const client = await served(t, { agent: llm("helper", model, { tools: [free] }), sessionService });
    const sessionId = await client.open();
    const session = (await sessionService.getSession({ appName: "adk-helper", userId: "acp-client", sessionId }))!;
    await sessionService.appendEvent({
      session,
      event: createEvent({ author: "helper", ...calls(["free", {}, "a"], ["free", {}, "b"])[0] }),
    });
    await client.load(sessionId);
    assert.deepEqual(
      client.calls().map(({ status }) => status),
      ["failed", "failed"],
    );
    await client.prompt(sessionId);
    assert.deepEqual([ran, model.requests[0]![1].parts.map((part: any) => part.functionResponse.id)], [[], ["a", "b"]]);
  });
});
