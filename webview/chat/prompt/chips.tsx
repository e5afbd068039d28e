import type { VNode } from "preact";
import type { Chip } from "../../../src/thread/state.js";
import { Button, Icon } from "../../shared/controls.js";
import { post } from "../host.js";
import { chat, focusWanted, windowState } from "../store.js";

export const CHIP_ICONS: Record<Chip["type"], string> = {
  image: "file-media",
  audio: "unmute",
  link: "file",
  text: "file-text",
  blob: "file-binary",
};

export function Chips(): VNode | null {
  const chips = chat.chips.value ?? [];
  const { selection } = windowState.value;
  const offered = chips.some(({ name }) => name === selection) ? undefined : selection;
  if (!chips.length && !offered) return null;
  const change: typeof post = (intent) => {
    post(intent);
    focusWanted.value = "prompt";
  };
  return (
    <div class="chips">
      {chips.map(({ id, name, type }) => (
        <span key={id} class="chip" title={name}>
          <Icon name={CHIP_ICONS[type]} />
          <span class="clip">{name}</span>
          <Button icon="close" label={`Remove ${name}`} onPress={() => change({ type: "detach", id })} />
        </span>
      ))}
      {offered && (
        <Button
          class="chip offered"
          icon="add"
          label={`Attach the selection ${offered}`}
          onPress={() => change({ type: "attachSelection" })}
        >
          <span class="clip">{offered}</span>
        </Button>
      )}
    </div>
  );
}
