import { batch, useSignal } from "@preact/signals";
import type { VNode } from "preact";
import { useLayoutEffect, useRef } from "preact/hooks";
import { Button, isComposing } from "../../shared/controls.js";
import { useFocusWish } from "../focus.js";
import { focusWanted, thread } from "../store.js";
import { ancestors, peeked, setOpen } from "./folding.js";
import { currentMatch, findMatches, MAX_MATCHES } from "./matches.js";

function forgetMatch(): void {
  currentMatch.value = undefined;
  peeked.value = [];
}

export function Find(): VNode | null {
  const input = useRef<HTMLInputElement>(null);
  /** Counts the requests to open it, each of which takes the focus. Zero is closed. */
  const opened = useSignal(0);
  const query = useSignal("");
  const position = useSignal({ index: 0, total: 0 });

  /** Searches afresh at each step, as the thread may have grown. A new query starts at the newest match. */
  function go(step: -1 | 0 | 1, fromCurrent = step !== 0): void {
    const matches = findMatches(query.value);
    const { key, nth } = currentMatch.value ?? {};
    const from = fromCurrent ? matches.findIndex((match) => match.key === key && match.nth === nth) : -1;
    const index = from < 0 ? matches.length - 1 : (from + step + matches.length) % matches.length;
    const match = matches[index];
    batch(() => {
      position.value = { index, total: matches.length };
      if (step !== 0 || from < 0) currentMatch.value = match;
      peeked.value = match ? [match.key, match.entryId, ...ancestors(match.entryId)] : [];
    });
  }

  function leave(): void {
    for (const id of peeked.value) setOpen(id, true);
    forgetMatch();
    opened.value = 0;
    focusWanted.value = "prompt";
  }

  useLayoutEffect(() => forgetMatch, []);
  useFocusWish("find", () => opened.value++);
  useLayoutEffect(() => {
    if (!opened.value) return;
    input.current!.focus();
    input.current!.select();
  }, [opened.value]);

  // A long chat or a flood arrives from its end, so a search can begin before its start is here.
  const history = thread.value.history.value;
  const searched = useRef(history);
  useLayoutEffect(() => {
    if (searched.current !== history && opened.peek()) go(0, true);
    searched.current = history;
  });

  if (!opened.value) return null;
  const { index, total } = position.value;
  return (
    <div class="find" role="search" onKeyDown={(event) => event.key === "Escape" && !isComposing(event) && leave()}>
      <input
        ref={input}
        class="field grow"
        aria-label="Find"
        placeholder="Find"
        value={query.value}
        onFocus={() => currentMatch.value ?? go(0)}
        onInput={(event) => {
          query.value = event.currentTarget.value;
          go(0);
        }}
        onKeyDown={(event) => event.key === "Enter" && !isComposing(event) && go(event.shiftKey ? 1 : -1)}
      />
      <span class="muted rigid" role="status">
        {total ? `${index + 1} of ${total}${total === MAX_MATCHES ? "+" : ""}` : query.value && "No results"}
      </span>
      <Button
        icon="arrow-up"
        label="Previous match"
        title="Previous match (Enter)"
        disabled={!total}
        repeats
        onPress={() => go(-1)}
      />
      <Button
        icon="arrow-down"
        label="Next match"
        title="Next match (Shift+Enter)"
        disabled={!total}
        repeats
        onPress={() => go(1)}
      />
      <Button icon="close" label="Close search" onPress={leave} />
    </div>
  );
}
