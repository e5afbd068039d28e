// The first row of each kind of entry.
import type { ComponentChildren, VNode } from "preact";
import type {
  CompactionEntry,
  Entry,
  StopEntry,
  SubagentEntry,
  ToolEntry,
  ToolKind,
  ToolStatus,
} from "../../../src/thread/entries.js";
import { Button, Icon, Link } from "../../shared/controls.js";
import { openLink, post } from "../host.js";
import { baseName, shortPath } from "../paths.js";
import { chat, inTurn } from "../store.js";
import { AttachmentView } from "./attachment.js";
import { folds, setOpen } from "./folding.js";

const MAX_LOCATIONS = 12;
const MAX_TITLE_CHARS = 500;

export const KIND_ICONS: Record<ToolKind, string> = {
  read: "eye",
  edit: "edit",
  delete: "trash",
  move: "arrow-swap",
  search: "search",
  execute: "terminal",
  think: "lightbulb",
  fetch: "globe",
  switch_mode: "settings",
  other: "tools",
};

const STOP_REASONS: Record<StopEntry["reason"], string> = {
  cancelled: "Stopped",
  max_tokens: "The answer reached the model's token limit",
  max_turn_requests: "The turn reached the agent's limit on model requests",
  refusal: "The agent refused to continue, and will not remember this turn",
};

const COMPACTION: Record<CompactionEntry["status"], string> = {
  in_progress: "Compacting the conversation…",
  completed: "Conversation compacted",
  failed: "Compaction failed",
  cancelled: "Compaction cancelled",
};

/** Only a running turn animates: a call that the agent never finished must not cost CPU for ever. */
function Running(): VNode {
  const moving = inTurn.value && !chat.requests.value?.length;
  return <Icon name="loading" class={moving ? "spin" : undefined} label="Running" />;
}

function Status({ status }: { status: ToolStatus }): VNode {
  if (status === "in_progress") return <Running />;
  if (status === "failed") return <Icon name="error" class="error" label="Failed" />;
  if (status === "cancelled") return <Icon name="circle-slash" label="Cancelled" />;
  return status === "pending" ? <Icon name="circle-large" label="Pending" /> : <Icon name="check" label="Completed" />;
}

export function Inspect({ entryId }: { entryId: string }): VNode {
  return (
    <Button
      icon="inspect"
      class="revealed"
      label="Inspect"
      title="Show in the inspector"
      onPress={() => post({ type: "inspect", entryId })}
    />
  );
}

interface FoldProps {
  id: string;
  open: boolean;
  icon: string;
  title: string;
  children?: ComponentChildren;
}

function Fold({ id, open, icon, title, children }: FoldProps): VNode {
  const shown = title.slice(0, MAX_TITLE_CHARS);
  return (
    <div class="head reveals">
      <Button class="fold" title={shown} aria-expanded={open} repeats onPress={() => setOpen(id, !open)}>
        <Icon name={icon} class="kind" />
        <Icon name={open ? "chevron-down" : "chevron-right"} class="twisty" />
        <span class="clip">{shown}</span>
      </Button>
      {children}
    </div>
  );
}

interface LocationsProps extends Pick<ToolEntry, "locations"> {
  /** Shows folders too. */
  whole?: boolean;
  /** The title names the file already, so an icon is enough. */
  named?: boolean;
}

export function Locations({ locations, whole, named }: LocationsProps): VNode {
  return (
    <>
      {locations.slice(0, MAX_LOCATIONS).map(({ path, line }, index) => {
        const suffix = line ? `:${line}` : "";
        const name = (whole ? shortPath(path) : baseName(path)) + suffix;
        return (
          <Link key={index} title={shortPath(path) + suffix} onOpen={() => openLink(path + suffix)}>
            {named ? <Icon name="go-to-file" label={name} /> : name}
          </Link>
        );
      })}
      {locations.length > MAX_LOCATIONS && <span>and {locations.length - MAX_LOCATIONS} more</span>}
    </>
  );
}

function ToolHead({ entry, open }: { entry: ToolEntry; open: boolean }): VNode {
  const { id, title, kind, status, decision, content, input, output } = entry;
  const detailed = folds()(id);
  // An open diff names its own file.
  const locations = entry.locations.filter(
    ({ path }) => !open || !content.some((piece) => piece.type === "diff" && piece.path === path),
  );
  return (
    <>
      <Fold id={id} open={open} icon={KIND_ICONS[kind]} title={title || "Tool call"}>
        {locations.length === 1 && (
          <span class="clip place">
            <Locations locations={locations} named={title.includes(baseName(locations[0]!.path))} />
          </span>
        )}
        <span class="grow" />
        {open && !detailed && (input || output) && (
          <Button
            icon="json"
            class="revealed"
            label="Show input and output"
            aria-expanded={false}
            onPress={() => setOpen(id, true)}
          />
        )}
        <Inspect entryId={id} />
        {decision && (
          <span class="decision" title={`${decision.allowed ? "Allowed" : "Rejected"}: ${decision.label}`}>
            {decision.allowed ? "Allowed" : "Rejected"}
          </span>
        )}
        <Status status={status} />
      </Fold>
      {detailed && decision && <p class="aside">You answered “{decision.label}”</p>}
      {locations.length > 1 && (
        <p class="aside places">
          <Locations locations={locations} />
        </p>
      )}
    </>
  );
}

function SubagentHead({ entry, open }: { entry: SubagentEntry; open: boolean }): VNode {
  const { id, title, description, state, error, canCancel } = entry;
  return (
    <>
      <Fold id={id} open={open} icon="hubot" title={title}>
        <span class="grow" />
        <Inspect entryId={id} />
        {canCancel && state !== "idle" && (
          <Button
            icon="debug-stop"
            label="Cancel subagent"
            onPress={() => post({ type: "cancelSubagent", entryId: id })}
          />
        )}
        {state === "running" && <Running />}
        {state === "requires_action" && <Icon name="bell-dot" class="warning" label="Waiting for you" />}
        {state === "idle" && <Status status={error ? "failed" : "completed"} />}
        {state === "unknown" && <Icon name="question" label="State unknown" />}
      </Fold>
      {open && description && <p class="aside">{description}</p>}
      {error && <p class="aside">{error}</p>}
    </>
  );
}

function Note({ icon, title, detail }: { icon: string; title: string; detail?: string }): VNode {
  return (
    <div class="note">
      <Icon name={icon} class={icon} />
      <div class="grow">
        <p>{title}</p>
        {detail && (
          <p class="detail muted" tabIndex={detail.length > 200 ? 0 : undefined}>
            {detail}
          </p>
        )}
      </div>
    </div>
  );
}

export function Head({ entry, open, live }: { entry: Entry; open: boolean; live: boolean }): VNode {
  const { id } = entry;
  const inspect = (
    <>
      <span class="grow" />
      <Inspect entryId={id} />
    </>
  );
  switch (entry.type) {
    case "tool":
      return <ToolHead entry={entry} open={open} />;
    case "subagent":
      return <SubagentHead entry={entry} open={open} />;
    case "thought":
      return (
        <Fold id={id} open={open} icon="lightbulb" title={live ? "Thinking…" : "Thought"}>
          {inspect}
        </Fold>
      );
    case "mail": {
      const title = ["Mail", entry.from && `from ${entry.from}`, entry.to && `to ${entry.to}`]
        .filter(Boolean)
        .join(" ");
      return (
        <Fold id={id} open={open} icon="mail" title={title}>
          {inspect}
        </Fold>
      );
    }
    case "compaction":
      return (
        <>
          <Fold id={id} open={open} icon="fold" title={COMPACTION[entry.status]}>
            {inspect}
            <Status status={entry.status} />
          </Fold>
          {entry.error && <p class="aside">{entry.error}</p>}
        </>
      );
    case "notice":
      return <Note icon={entry.severity} title={entry.title} detail={entry.detail} />;
    case "stop":
      return (
        <Note icon={entry.reason === "cancelled" ? "circle-slash" : "warning"} title={STOP_REASONS[entry.reason]} />
      );
    case "media":
      return (
        <div class="attachments">
          <AttachmentView attachment={entry.attachment} />
        </div>
      );
    default:
      return <Note icon="warning" title="This entry could not be shown." />;
  }
}
