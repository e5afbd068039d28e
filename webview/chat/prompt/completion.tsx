// Completion of `/commands` and `@mentions`.
import type { VNode } from "preact";
import { useLayoutEffect, useRef } from "preact/hooks";
import { Icon } from "../../shared/controls.js";
import { chat, mentions } from "../store.js";

const MAX_SUGGESTIONS = 60;

/** The word before the caret that asks for completion; `start` is its sign's position. */
export interface Trigger {
  sign: "/" | "@";
  query: string;
  start: number;
}

export interface Suggestion {
  id: string;
  label: string;
  description?: string;
  icon?: string;
  /** Replaces the trigger. A mention's name stays in the sentence, without the `@` that some agents would expand again. */
  text: string;
}

export function triggerAt(text: string, caret: number): Trigger | undefined {
  const from = Math.max(0, caret - 300);
  const match = /(?<=^|\s)[/@]\S*$/.exec(text.slice(from, caret));
  if (!match) return undefined;
  const trigger: Trigger = { sign: match[0][0] as "/" | "@", query: match[0].slice(1), start: from + match.index };
  return trigger.sign === "@" || trigger.start === 0 ? trigger : undefined;
}

export function suggest({ sign, query }: Trigger): Suggestion[] {
  if (sign === "@") {
    // The answer to a slightly older query stays up meanwhile, so that the list does not flicker.
    const answer = mentions.value;
    if (!query.startsWith(answer.query) && !answer.query.startsWith(query)) return [];
    return answer.items.slice(0, MAX_SUGGESTIONS).map((item) => ({ ...item, text: `${item.label} ` }));
  }
  const wanted = query.toLowerCase();
  const rank = (name: string): number => (name === query ? -2 : name.toLowerCase().indexOf(wanted));
  return (chat.commands.value ?? [])
    .filter(({ name }) => rank(name) !== -1)
    .sort((a, b) => rank(a.name) - rank(b.name))
    .slice(0, MAX_SUGGESTIONS)
    .map(({ name, description }) => ({ id: name, label: `/${name}`, description, text: `/${name} ` }));
}

interface SuggestionsProps {
  items: Suggestion[];
  active: number;
  onPick: (item: Suggestion) => void;
}

export function Suggestions({ items, active, onPick }: SuggestionsProps): VNode {
  const list = useRef<HTMLUListElement>(null);
  useLayoutEffect(() => {
    list.current?.children[active]?.scrollIntoView({ block: "nearest" });
  }, [active]);
  return (
    <ul
      id="suggestions"
      class="suggestions"
      role="listbox"
      aria-label="Suggestions"
      tabIndex={0}
      ref={list}
      onMouseDown={(event) => event.preventDefault()}
    >
      {items.map((item, index) => (
        <li
          key={index}
          id={`suggestion-${index}`}
          role="option"
          aria-selected={index === active}
          title={item.description}
          onClick={() => onPick(item)}
        >
          {item.icon && <Icon name={item.icon} />}
          <span class="clip">{item.label}</span>
          <span class="clip grow description">{item.description}</span>
        </li>
      ))}
    </ul>
  );
}
