// The body of a tool call.
import { useComputed } from "@preact/signals";
import type { VNode } from "preact";
import { useLayoutEffect, useMemo, useRef } from "preact/hooks";
import type { Diff, Terminal, ToolContent } from "../../../src/thread/entries.js";
import { Button, Link } from "../../shared/controls.js";
import { openLink, post } from "../host.js";
import { shortPath } from "../paths.js";
import { thread } from "../store.js";
import { colouredOutput } from "./ansi.js";
import { AttachmentView } from "./attachment.js";
import { summarize } from "./diff-lines.js";
import { folds, setOpen } from "./folding.js";
import { currentMatch } from "./matches.js";

const TAIL_CHARS = 8000;

export function Verbatim({ text }: { text: string }): VNode {
  return (
    <pre class="verbatim" tabIndex={0}>
      {text}
    </pre>
  );
}

export function Raw({ rowKey, label, text }: { rowKey: string; label: string; text: string }): VNode {
  const open = !!folds()(rowKey);
  return (
    <>
      <Button
        icon={open ? "chevron-down" : "chevron-right"}
        data-chrome
        aria-expanded={open}
        repeats
        onPress={() => setOpen(rowKey, !open)}
      >
        {label}
      </Button>
      {open && <Verbatim text={text} />}
    </>
  );
}

export function LineCounts({ added, removed }: { added: number; removed: number }): VNode {
  return (
    <span class="counts">
      {added > 0 && <span class="added">+{added}</span>} {removed > 0 && <span class="removed">−{removed}</span>}
    </span>
  );
}

export function DiffView({ diff, onOpen }: { diff: Diff; onOpen?: () => void }): VNode {
  const { lines, counts, partial } = summarize(diff);
  return (
    <div class="panel">
      <div class="panel-bar" data-chrome>
        <span class="clip path">
          <Link title={diff.path} onOpen={() => openLink(diff.path)}>
            {shortPath(diff.path)}
          </Link>
        </span>
        {counts && <LineCounts {...counts} />}
        <span class="grow" />
        {onOpen && <Button icon="diff" label="Open diff" onPress={onOpen} />}
      </div>
      {lines.length > 0 && (
        <div class="diff" tabIndex={0}>
          {lines.map(({ type, text }, index) => (
            <div key={index} class={type}>
              {text}
            </div>
          ))}
        </div>
      )}
      {partial && (
        <p class="panel-bar" data-chrome>
          Only part of this change is shown.
        </p>
      )}
    </div>
  );
}

function tailOf(output: string): string {
  if (output.length <= TAIL_CHARS) return output;
  const tail = output.slice(-TAIL_CHARS);
  const start = tail.indexOf("\n") + 1;
  return start < TAIL_CHARS / 2 ? tail.slice(start) : tail;
}

function exitText({ exit }: Terminal): string {
  if (!exit) return "Running";
  if (exit.signal) return `Ended by ${exit.signal}`;
  return exit.code === undefined ? "Ended" : `Exit code ${exit.code}`;
}

function TerminalView({ entryId, rowKey, terminalId }: { entryId: string; rowKey: string; terminalId: string }): VNode {
  const terminal = thread.value.terminal(terminalId).value;
  const searched = useComputed(() => currentMatch.value?.key === rowKey).value;
  const output = terminal?.output ?? "";
  const shown = searched ? output : tailOf(output);
  const runs = useMemo(() => colouredOutput(shown), [shown]);
  const screen = useRef<HTMLPreElement>(null);
  const pinned = useRef(true);
  useLayoutEffect(() => {
    if (screen.current && pinned.current && !searched) screen.current.scrollTop = screen.current.scrollHeight;
  }, [runs, searched]);
  if (!terminal) return <p class="muted">The output of this command is not available.</p>;
  return (
    <div class="panel">
      {shown && (
        <pre
          class="output"
          tabIndex={0}
          ref={screen}
          onScroll={({ currentTarget: box }) =>
            (pinned.current = box.scrollHeight - box.clientHeight - box.scrollTop < 4)
          }
        >
          {runs.map(({ text, style }, index) =>
            style ? (
              <span key={index} class="ansi" style={style}>
                {text}
              </span>
            ) : (
              text
            ),
          )}
        </pre>
      )}
      <div class="panel-bar" data-chrome>
        <span class="clip grow" title={terminal.command}>
          {exitText(terminal)}
          {(terminal.truncated || shown !== output) && " · earlier output hidden"}
        </span>
        {output && (
          <Button icon="go-to-file" label="Open output" onPress={() => post({ type: "openOutput", entryId })} />
        )}
        {terminal.own && (
          <Button icon="terminal" label="Show terminal" onPress={() => post({ type: "showTerminal", terminalId })} />
        )}
      </div>
    </div>
  );
}

/** Text comes here only where it was clipped: its blocks are rows of their own. */
export function Content({
  entryId,
  rowKey,
  content,
}: {
  entryId: string;
  rowKey: string;
  content: ToolContent;
}): VNode {
  switch (content.type) {
    case "diff":
      return <DiffView diff={content} onOpen={() => post({ type: "openDiff", entryId, path: content.path })} />;
    case "terminal":
      return <TerminalView entryId={entryId} rowKey={rowKey} terminalId={content.terminalId} />;
    case "attachment":
      return (
        <div class="attachments">
          <AttachmentView attachment={content.attachment} />
        </div>
      );
    case "text":
      return (
        <Button icon="go-to-file" data-chrome onPress={() => post({ type: "openOutput", entryId })}>
          Open the whole output
        </Button>
      );
  }
}
