import assert from "node:assert/strict";
import { test } from "node:test";
import { InMemoryRunner, LlmAgent, type LlmAgentConfig } from "@google/adk";
import { AcpAgentTool, AcpToolset } from "../../../src/adk/index.js";
import { until } from "../../support/wait.js";
import { calls, choose, ScriptedModel, served } from "../adk/support.js";
import { eachTurn, played } from "./agent.js";

const about = { name: "coder", description: "Codes." };

async function resultsOf(tools: LlmAgentConfig["tools"], ...made: Parameters<typeof calls>) {
  const model = new ScriptedModel(calls(...made));
  const runner = new InMemoryRunner({ agent: new LlmAgent({ name: "lead", model, tools }) });
  for await (const _ of runner.runEphemeral({ userId: "u", newMessage: { role: "user", parts: [{ text: "go" }] } }));
  return model.results;
}

test("a toolset delegates, denies by default, and hands failures to the model", async (t) => {
  const { agent, ask, options } = played(
    t,
    eachTurn(async (agent) => agent.say((await ask({ title: "Edit" })).optionId === "7" ? "Allowed." : "Denied.")),
  );
  const agents = [
    { ...about, ...options },
    { ...about, ...options, name: "trusted", permissions: "allow_once" as const },
    { ...about, name: "broken", agent: { command: "no-such-agent" } },
  ];
  const made = agents.map(({ name }): [string, object] => [name, { prompt: `Task for ${name}` }]);
  const [denied, allowed, broken, empty] = await resultsOf([new AcpToolset(agents)], ...made, ["coder", {}]);
  assert.deepEqual(denied, {
    answer: "Denied.",
    stopReason: "end_turn",
    calls: [{ title: "Edit", status: "rejected" }],
  });
  assert.equal(allowed.answer, "Allowed.");
  assert.match(broken.error, /no-such-agent was not found/);
  assert.match(empty.error, /prompt/);
  assert.deepEqual(
    agent.all("session/prompt").map(({ params }) => params.prompt[0].text),
    ["Task for coder", "Task for trusted"],
  );
  await until("both agents to end", () => agent.sockets.every((socket) => socket.destroyed));

  assert.deepEqual(
    (await new AcpToolset(agents, ["broken"]).getTools()).map(({ name }) => name),
    ["broken"],
  );
  assert.throws(() => new AcpToolset([agents[0]!, agents[0]!]), /Two agents/);
  assert.throws(() => new AcpAgentTool({ ...about, agent: "cloud" }), /no agent with the id/);
});

test("a delegation that needs confirmation does not start without it", async (t) => {
  const { agent, options } = played(
    t,
    eachTurn(() => {}),
  );
  const tools = [new AcpAgentTool({ ...about, ...options, requireConfirmation: true })];
  await resultsOf(tools, ["coder", { prompt: "Task" }]);
  assert.equal(agent.sockets.length, 0);

  const model = new ScriptedModel(calls(["coder", { prompt: "Task" }]));
  const client = await served(t, { agent: new LlmAgent({ name: "lead", model, tools }) });
  await client.prompt(await client.open());
  assert.deepEqual([client.asked.length, agent.sockets.length], [1, 1]);
});

test("a served agent's delegate works in the session's folder, asks its user, and is cancelled with it", async (t) => {
  const { agent, ask, options } = played(t);
  const model = new ScriptedModel(calls(["coder", { prompt: "Task" }]));
  const tools = [new AcpAgentTool({ ...about, agent: options.agent })];
  const client = await served(t, { agent: new LlmAgent({ name: "lead", model, tools }) });
  const id = await client.open();
  const prompt = client.prompt(id);
  const turn = await agent.next("session/prompt");
  assert.equal(agent.all("session/new")[0]!.params.cwd, client.cwd);

  const diff = { type: "diff", path: "/a.txt", oldText: "a", newText: "b" };
  client.answer = (request) => choose(request.toolCall.kind === "edit" ? "allow_once" : "reject_once")(request);
  const answers = await Promise.all([
    ask({ title: "Edit a.txt", kind: "edit", content: [diff] }),
    ask({ toolCallId: "c", title: "Clean", kind: "execute", rawInput: { command: "rm a.txt" } }),
  ]);
  assert.deepEqual(
    answers.map(({ optionId }) => optionId),
    ["7", "allow_once"],
  );
  const [edit, command] = client.asked.map(({ toolCall }) => toolCall);
  assert.deepEqual([edit.title, edit.content], ["coder: Edit a.txt", [diff]]);
  assert.match(command.content[0].content.text, /rm a\.txt/);

  await client.cancel(id);
  await agent.next("session/cancel");
  agent.reply(turn, { stopReason: "cancelled" });
  assert.equal((await prompt).stopReason, "cancelled");
});
