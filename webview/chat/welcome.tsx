import type { VNode } from "preact";
import { Button, Icon } from "../shared/controls.js";
import { post, runCommand, type CommandName } from "./host.js";
import { chat, windowState } from "./store.js";

const FIRST_STEPS: [CommandName, icon: string, label: string][] = [
  ["takeTour", "compass", "Take the tour"],
  ["addModel", "key", "Add a model"],
  ["browseRegistry", "extensions", "Browse the agent registry"],
  ["configureAgents", "settings-gear", "Configure agents"],
];

export function Welcome(): VNode | null {
  const agent = chat.agent.value;
  if (!agent) return null;
  const others = windowState.value.agents.filter(({ id }) => id !== agent.id);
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
        {FIRST_STEPS.map(([name, icon, label]) => (
          <Button key={name} icon={icon} onPress={() => runCommand(name)}>
            {label}
          </Button>
        ))}
      </div>
    </div>
  );
}
