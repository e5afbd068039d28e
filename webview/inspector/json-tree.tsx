import type { JSX } from "preact";
import { useState } from "preact/hooks";
import { Icon } from "../shared/controls.js";
import { count } from "./format.js";

const OPEN_DEPTH = 6;
/** A branch with more children starts closed, and its own children too. */
const OPEN_CHILDREN = 12;
const PAGE = 100;
const TEXT_PAGE = 4000;

interface NodeProps {
  name?: string;
  value: unknown;
  /** As findings write it. */
  path: string;
  depth: number;
  flagged: string[];
}

export function JsonTree(props: NodeProps): JSX.Element {
  const { name, value, path, flagged } = props;
  if (typeof value === "object" && value !== null) return <Branch {...props} value={value} />;
  return (
    <div class={flagged.includes(path) ? "leaf flagged" : "leaf"}>
      <span class="key">{name}</span>:{" "}
      <span class={typeof value}>
        {typeof value === "string" ? <LongText text={`"${value}"`} /> : JSON.stringify(value)}
      </span>
    </div>
  );
}

function Branch({ name, value, path, depth, flagged }: NodeProps & { value: object }): JSX.Element {
  const children: [string, unknown][] = Object.entries(value);
  const isList = Array.isArray(value);
  const isWide = children.length > OPEN_CHILDREN;
  const holdsFinding = flagged.some((field) => field.startsWith(path) && /^[.[]?$/.test(field.charAt(path.length)));
  const [open, setOpen] = useState(depth === 0 || holdsFinding || (depth < OPEN_DEPTH && !isWide));
  const [limit, setLimit] = useState(PAGE);
  const pathOf = (key: string): string => (isList ? `${path}[${key}]` : path ? `${path}.${key}` : key);
  const size = isList ? `[${children.length || ""}]` : !children.length ? "{}" : open ? "" : "{…}";
  return (
    <div>
      {depth > 0 && (
        <button
          class={flagged.includes(path) ? "branch flagged" : "branch"}
          aria-expanded={open}
          onClick={() => setOpen(!open)}
        >
          <Icon name={open ? "chevron-down" : "chevron-right"} />
          <span class="key">{name}</span> <span class="muted">{size}</span>
        </button>
      )}
      {open && (
        <div class={depth ? "children" : undefined}>
          {children.slice(0, limit).map(([key, child]) => (
            <JsonTree
              key={key}
              name={key}
              value={child}
              path={pathOf(key)}
              depth={isWide ? depth + OPEN_DEPTH : depth + 1}
              flagged={flagged}
            />
          ))}
          {children.length > limit && (
            <button class="link" onClick={() => setLimit(limit + PAGE)}>
              {count(children.length - limit, "more item")}
            </button>
          )}
        </div>
      )}
    </div>
  );
}

export function LongText({ text }: { text: string }): JSX.Element {
  const [limit, setLimit] = useState(TEXT_PAGE);
  return (
    <>
      {text.slice(0, limit)}
      {text.length > limit && (
        <button class="link" onClick={() => setLimit(limit * 4)}>
          {count(text.length - limit, "more character")}
        </button>
      )}
    </>
  );
}
