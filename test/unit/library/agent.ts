import type { TestContext } from "node:test";
import { scratch } from "../../support/scratch.js";
import { type Answers, WireAgent } from "../../support/wire-agent.js";

export const OPTIONS = [
  { optionId: "reject_once", name: "Always", kind: "allow_always" },
  { optionId: "allow_once", name: "No", kind: "reject_once" },
  { optionId: "7", name: "Yes", kind: "allow_once" },
];

/** An agent that the test plays. Its option ids lie about their kinds. */
export function played(t: TestContext, answers: Answers = {}) {
  const cwd = scratch();
  const agent = new WireAgent(cwd, answers);
  t.after(agent.close);
  const ask = async (toolCall: object = {}, options: object[] = OPTIONS) =>
    (await agent.request("session/request_permission", { toolCall: { toolCallId: "t", ...toolCall }, options })).result
      .outcome;
  return { agent, ask, cwd, options: { cwd, agent: { command: agent.command } } };
}

/** Answers for an agent that does `work` in each turn, and then ends it. */
export const eachTurn = (work: (agent: WireAgent) => unknown): Answers => ({
  "session/prompt": (request, agent) =>
    void Promise.resolve(work(agent)).then(() => agent.reply(request, { stopReason: "end_turn" })),
});

export const introducing = (name: string, agentCapabilities: object = {}): Answers => ({
  initialize: () => ({ protocolVersion: 1, agentCapabilities, agentInfo: { name, version: "1" } }),
});
