import type { JSX } from "preact";
import type { Row, Screen } from "../../src/inspect/view.js";
import { count } from "./format.js";
import { changeFilter, filter } from "./host.js";

const CHANNELS: [Row["channel"], string][] = [
  ["out", "To agent"],
  ["in", "From agent"],
  ["stderr", "Stderr"],
];

export function FilterBar({ view }: { view: Screen }): JSX.Element {
  const { search, hidden, findingsOnly } = filter.value;
  const toggle = (channel: Row["channel"]): void =>
    changeFilter({
      hidden: hidden.includes(channel) ? hidden.filter((other) => other !== channel) : [...hidden, channel],
    });
  return (
    <div class="filters">
      <input
        type="text"
        class="field"
        aria-label="Search"
        placeholder="Search"
        title="Search methods, ids, text and rules"
        spellcheck={false}
        value={search}
        onInput={(event) => changeFilter({ search: event.currentTarget.value })}
      />
      {CHANNELS.map(([channel, label]) => (
        <button
          key={channel}
          class="button quiet toggle"
          aria-pressed={!hidden.includes(channel)}
          onClick={() => toggle(channel)}
        >
          {label}
        </button>
      ))}
      <button
        class="button quiet toggle"
        aria-pressed={findingsOnly}
        onClick={() => changeFilter({ findingsOnly: !findingsOnly })}
      >
        Findings only
      </button>
      <span class="muted">
        {view.waiting
          ? `Reading, ${count(view.waiting, "line")} left`
          : `${count(view.total, "row")} of ${count(view.lines, "line")}`}
      </span>
    </div>
  );
}
