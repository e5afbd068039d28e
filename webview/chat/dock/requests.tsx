import type { VNode } from "preact";
import { useEffect, useRef, useState } from "preact/hooks";
import type { ToolContent } from "../../../src/thread/entries.js";
import { cardNodes, isFailure, isOffer, MAX_CARD_NODES, MAX_CARD_PIECES } from "../../../src/thread/requests.js";
import type { Request } from "../../../src/thread/state.js";
import { Boundary, Button, plural } from "../../shared/controls.js";
import { useFocusWish } from "../focus.js";
import { post, runCommand } from "../host.js";
import { chat, focusWanted, windowState } from "../store.js";
import { AttachmentView } from "../transcript/attachment.js";
import { KIND_ICONS, Locations } from "../transcript/heads.js";
import { DiffView, Verbatim } from "../transcript/tool.js";
import { Card, type Answering } from "./card.js";
import { Form } from "./form.js";
import { MarkdownBox } from "./section.js";

const ARM_MS = 400;
const MAX_CARDS = 4;

/** Direction marks and control characters could make a command read as another. */
const unmasked = (text: string): string =>
  text.replace(
    /\r(?!\n)|[\x00-\x08\x0b\x0c\x0e-\x1f\u202a-\u202e\u2066-\u2069]/g,
    (mark) => `\\u${mark.charCodeAt(0).toString(16).padStart(4, "0")}`,
  );

function Piece({ piece }: { piece: ToolContent }): VNode | null {
  if (piece.type === "diff") return <DiffView diff={piece} />;
  return piece.type === "attachment" ? <AttachmentView attachment={piece.attachment} /> : null;
}

function Permission({
  request,
  answer,
  armed,
}: Answering & { request: Extract<Request, { type: "permission" }> }): VNode {
  const { id, tool, options, hasProposal, note } = request;
  const { title, kind, command, content, locations, input } = tool;
  const hasDiff = content.some(({ type }) => type === "diff");
  const verbatim = command ?? (hasDiff || input === "{}" || kind === "switch_mode" ? undefined : input);
  const prose = content.flatMap((piece) => (piece.type === "text" ? piece.text + (piece.clipped ? "…" : "") : []));
  const pieces = content.filter(({ type }) => type !== "text");
  const unshown = pieces.slice(MAX_CARD_PIECES).map((piece) => (piece.type === "diff" ? piece.path : piece.type));
  const primary = options.find((option) => option.kind === "allow_once");
  return (
    <Card
      icon={KIND_ICONS[kind]}
      title={
        command && title.replaceAll("`", "") === command
          ? "Run this command?"
          : unmasked(title) || "Allow this tool call?"
      }
      buttons={
        <>
          {options.map((option) => (
            <Button
              key={option.id}
              look={option === primary ? "primary" : "secondary"}
              data-kind={option.kind}
              aria-disabled={!armed}
              onPress={() => answer(option.id)}
            >
              {option.label}
            </Button>
          ))}
          {hasProposal && (
            <Button icon="diff" onPress={() => post({ type: "openProposal", requestId: id })}>
              Open Diff
            </Button>
          )}
        </>
      }
    >
      {note && <p class="plain muted">{note}</p>}
      {tool.replacesAll && <p class="muted">This applies wherever the old text occurs.</p>}
      {verbatim && <Verbatim text={unmasked(verbatim)} />}
      {!hasDiff && locations.length > 0 && (
        <p class="places">
          <Locations locations={locations} whole />
        </p>
      )}
      {prose.length > 0 && <MarkdownBox text={prose.join("\n\n")} />}
      {pieces.slice(0, MAX_CARD_PIECES).map((piece, index) => (
        <Piece key={index} piece={piece} />
      ))}
      {unshown.length > 0 && <Verbatim text={["Also:", ...unshown].join("\n")} />}
    </Card>
  );
}

function QuestionCard({
  question,
  answer,
  armed,
}: Answering & { question: Extract<Request, { type: "question" }> }): VNode {
  const { title, severity, detail, code, items, choices, optional } = question;
  const canHandOver = isFailure(question) && windowState.value.agents.some(({ id }) => id !== chat.agent.value?.id);
  const described = choices.filter(({ description }) => description);
  return (
    <Card
      icon={severity ?? "question"}
      title={title}
      optional={optional}
      buttons={
        <>
          {choices.map(({ id, label, description, primary }) => (
            <Button
              key={id}
              look={primary ? "primary" : "secondary"}
              title={description}
              aria-disabled={!armed}
              onPress={() => answer(id)}
            >
              {label}
            </Button>
          ))}
          {canHandOver && (
            <Button look="secondary" aria-disabled={!armed} onPress={() => runCommand("continueWith")}>
              Continue with Another Agent
            </Button>
          )}
        </>
      }
    >
      {detail && <p class="plain">{detail}</p>}
      {code && <Verbatim text={unmasked(code)} />}
      {!!items?.length && <Items items={items} />}
      {described.map(({ id, label, description }) => (
        <p key={id} class="muted">
          {label}: {description}
        </p>
      ))}
    </Card>
  );
}

/** A long list is one block of text, which costs one node. */
function Items({ items }: { items: string[] }): VNode {
  if (items.length > 50) return <Verbatim text={items.join("\n")} />;
  return (
    <ul>
      {items.map((item, index) => (
        <li key={index}>{item}</li>
      ))}
    </ul>
  );
}

/** Whether `layout` has been the same for a moment. */
function useSteady(layout: string): boolean {
  const [steady, setSteady] = useState<string>();
  useEffect(() => {
    const timer = setTimeout(() => setSteady(layout), ARM_MS);
    return () => {
      clearTimeout(timer);
      setSteady(undefined);
    };
  }, [layout]);
  return steady === layout;
}

/** The first few, as far as the page has room for them. */
function fitting(requests: Request[]): Request[] {
  let nodes = 0;
  return requests
    .slice(0, MAX_CARDS)
    .filter((request, index) => (nodes += cardNodes(request)) <= MAX_CARD_NODES || !index);
}

export function Requests(): VNode | null {
  const all = (chat.requests.value ?? []).toSorted((a, b) => Number(isOffer(a)) - Number(isOffer(b)));
  const shown = fitting(all);
  const armed = useSteady(JSON.stringify(shown.map(({ id }) => id)));
  const box = useRef<HTMLDivElement>(null);

  // The card takes the focus, not a button: the key that asked for it must not answer.
  useFocusWish("request", () => {
    if (box.current) box.current.querySelector<HTMLElement>(".request-body")?.focus();
    else focusWanted.value = "prompt";
  });

  function draw(request: Request): VNode {
    const answer: Answering["answer"] = (choice, values) => {
      post({ type: "answer", requestId: request.id, choice, ...(values && { values }) });
      focusWanted.value = "prompt";
    };
    if (request.type === "permission") return <Permission request={request} answer={answer} armed={armed} />;
    if (request.type === "form")
      return <Form request={request} answer={answer} armed={armed} chatId={chat.id.value!} />;
    return <QuestionCard question={request} answer={answer} armed={armed} />;
  }

  if (!all.length) return null;
  return (
    <div class="requests" ref={box}>
      {shown.map((request) => (
        <Boundary key={request.id}>{draw(request)}</Boundary>
      ))}
      {all.length > shown.length && <p class="muted">{plural(all.length - shown.length, "more request")} waiting</p>}
    </div>
  );
}
