import type { VNode } from "preact";
import { Button, Icon } from "../shared/controls.js";
import { post, runCommand, type CommandName } from "./host.js";
import { chat, windowState } from "./store.js";

const FIRST_STEPS: [CommandName, icon: string, label: string][] = [
  ["takeTour", "compass", "Take the Tour"],
  ["addModel", "key", "Add a Model"],
  ["browseRegistry", "extensions", "Browse Agent Registry"],
  ["configureAgents", "settings-gear", "Configure Agents"],
];

export function Welcome(): VNode | null {
  const agent = chat.agent.value;
  if (!agent) return null;
  const others = windowState.value.agents.filter(({ id }) => id !== agent.id);
  const onCards = chat.requests.value?.flatMap((request) => (request.type === "question" ? request.choices : []));
  const steps = FIRST_STEPS.filter(([, , label]) => !onCards?.some((choice) => choice.label === label));
  return (
    <div class="welcome">
      <Icon name="comment-discussion" class="emblem" />
      <h1>{agent.name}</h1>
      <p class="muted">Ask a question or describe a change. You have the last word on every edit.</p>
      {others.length > 0 && (
        <div class="others" role="group" aria-label="Other agents">
          <span class="muted">Or use</span>
          {others.map(({ id, name, description }) => (
            <Button key={id} class="pill" title={description} onPress={() => post({ type: "useAgent", id })}>
              <span class="clip">{name}</span>
            </Button>
          ))}
        </div>
      )}
      <div class="steps">
        {steps.map(([name, icon, label]) => (
          <Button key={name} icon={icon} onPress={() => runCommand(name)}>
            {label}
          </Button>
        ))}
      </div>
    </div>
  );
}
