import type { VNode } from "preact";
import { useState } from "preact/hooks";
import type { ConfigOption, Usage } from "../../../src/thread/state.js";
import { Button, classes, Icon, plural } from "../../shared/controls.js";
import { post, runCommand } from "../host.js";
import { chat, focusWanted, inTurn } from "../store.js";

const MAX_UNFOLDED = 3;
const MAX_FOLDED = 2;

/** These stay in sight when the options are folded, and their values explain themselves. */
const isMain = ({ category }: ConfigOption): boolean => category === "mode" || category === "model";

function Option({ option }: { option: ConfigOption }): VNode {
  const { id, name, description } = option;
  if (option.type === "boolean") {
    return (
      <Button
        icon={option.value ? "pass-filled" : "circle-large"}
        title={description ?? name}
        aria-pressed={option.value}
        repeats
        onPress={() => post({ type: "setOption", id, value: !option.value })}
      >
        <span class="clip">{name}</span>
      </Button>
    );
  }
  const current = option.values.find(({ value }) => value === option.value)?.name ?? option.value;
  const short = !current || /^default\b/i.test(current) ? name : current;
  return (
    <Button label={`${name}: ${current}`} aria-haspopup="listbox" onPress={() => post({ type: "pickOption", id })}>
      <span class="clip">{isMain(option) ? short : `${name}: ${current}`}</span>
      <Icon name="chevron-down" class="small" />
    </Button>
  );
}

function Options(): VNode {
  const [all, setAll] = useState(false);
  const options = chat.options.value ?? [];
  const folds = options.length > MAX_UNFOLDED;
  const inSight = options.toSorted((a, b) => Number(isMain(b)) - Number(isMain(a))).slice(0, MAX_FOLDED);
  return (
    <>
      {options
        .filter((option) => !folds || all || inSight.includes(option))
        .map((option) => (
          <Option key={option.id} option={option} />
        ))}
      {folds && (
        <Button icon="settings" label="More options" aria-expanded={all} repeats onPress={() => setAll(!all)} />
      )}
    </>
  );
}

function StopButton(): VNode {
  const activity = chat.activity.value;
  const stop = (type: "stop" | "forceStop"): void => {
    post({ type });
    focusWanted.value = "prompt";
  };
  if (activity === "working")
    return <Button icon="debug-stop" class="stop" label="Stop" onPress={() => stop("stop")} />;
  return (
    <Button look="secondary" disabled={activity === "stopping"} onPress={() => stop("forceStop")}>
      {activity === "stopping" ? "Stopping…" : "Force Stop"}
    </Button>
  );
}

/** The row inside the prompt box. */
export function Actions({ sendable, onSend }: { sendable: boolean; onSend: () => void }): VNode {
  return (
    <div class="actions">
      <div class="options grow">
        <Button icon="attach" label="Attach context" onPress={() => runCommand("attach")} />
        <Options />
      </div>
      {(sendable || !inTurn.value) && (
        <Button
          icon="arrow-up"
          look={sendable ? "primary" : "quiet"}
          class="send"
          label="Send"
          title={inTurn.value ? "Queue for after this turn (Enter)" : "Send (Enter)"}
          disabled={!sendable}
          onPress={onSend}
        />
      )}
      {inTurn.value && <StopButton />}
    </div>
  );
}

function money({ amount, currency }: NonNullable<Usage["cost"]>): string {
  const digits = amount > 0 && amount < 0.01 ? 4 : 2;
  if (!/^[a-z]{3}$/i.test(currency)) return `${amount.toFixed(digits)} ${currency}`;
  return amount.toLocaleString(undefined, { style: "currency", currency, maximumFractionDigits: digits });
}

function UsageMeter({ usage: { used, size, cost } }: { usage: Usage }): VNode {
  const percent = size > 0 ? Math.min(100, Math.round((100 * used) / size)) : undefined;
  const tokens = `${used.toLocaleString()}${size > 0 ? ` of ${size.toLocaleString()}` : ""} tokens of context used`;
  const spent = cost?.amount ? ` · ${money(cost)}` : "";
  return (
    <span class="usage" title={tokens + spent}>
      {percent !== undefined && (
        <span
          class={classes("ring", { warning: percent >= 85 })}
          role="img"
          aria-label={tokens}
          style={{ "--used": `${percent}%` }}
        />
      )}
      <span class="clip">
        {percent === undefined ? plural(used, "token") : `${percent}%`}
        {spent}
      </span>
    </span>
  );
}

/** The row below the prompt box. */
export function SessionBar(): VNode {
  const [agent, folder, usage, servers] = [chat.agent.value, chat.folder.value, chat.usage.value, chat.servers.value];
  const starting = chat.activity.value === "starting";
  if (!agent) return <div class="session" />;
  return (
    <div class="session">
      <Button label={`Agent: ${agent.name}`} aria-haspopup="listbox" onPress={() => runCommand("pickAgent")}>
        <Icon name={starting ? "loading" : "hubot"} class={classes({ spin: starting })} />
        <span class="clip">{starting ? `Starting ${agent.name}…` : agent.name}</span>
        <Icon name="chevron-down" class="small" />
      </Button>
      {folder && (
        <Button
          icon="folder"
          label={`Working folder: ${folder}`}
          title={chat.cwd.value}
          onPress={() => runCommand("pickFolder")}
        >
          <span class="clip">{folder}</span>
        </Button>
      )}
      <span class="grow" />
      {usage && !!(usage.used || usage.size || usage.cost) && <UsageMeter usage={usage} />}
      {servers && (
        <Button
          icon="mcp"
          class="rigid"
          label={plural(servers.sent, "MCP server") + (servers.leftOut ? `, ${servers.leftOut} left out` : "")}
          onPress={() => runCommand("mcpServers")}
        >
          {servers.sent}
          {servers.leftOut > 0 && <Icon name="warning" class="small warning" />}
        </Button>
      )}
      <Button
        icon="target"
        class="rigid"
        label="Follow the agent"
        aria-pressed={!!chat.following.value}
        repeats
        onPress={() => runCommand("toggleFollow")}
      />
    </div>
  );
}
