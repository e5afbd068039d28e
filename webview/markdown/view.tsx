import { h, type ComponentChild, type VNode } from "preact";
import { classes, Icon, Link } from "../shared/controls.js";
import { wholeCode, type Block } from "./blocks.js";
import { Code } from "./code.js";
import { parse, type MarkdownNode } from "./parse.js";

export interface MarkdownActions {
  open(target: string): void;
  copy(text: string): void;
}

function draw(node: MarkdownNode, actions: MarkdownActions): ComponentChild {
  if (typeof node === "string") return node;
  const children = node.children.map((child) => draw(child, actions));
  switch (node.tag) {
    case "link":
      return (
        <Link title={node.target} onOpen={() => actions.open(node.target)}>
          {node.image && <Icon name="file-media" />}
          {children}
        </Link>
      );
    case "fence": {
      const code = node.children[0] as string;
      return <Code code={code} language={node.language} onCopy={() => actions.copy(code)} />;
    }
    case "table":
      return (
        <div class="table" tabIndex={0}>
          <table style={{ "--columns": node.columns }}>{children}</table>
        </div>
      );
    case "th":
    case "td":
      return h(node.tag, { class: node.align ?? undefined }, children);
    case "heading":
      return h(`h${node.level}`, null, children);
    case "ol":
      return (
        <ol start={node.start} style={{ "--digits": String(node.start + children.length - 1).length }}>
          {children}
        </ol>
      );
    case "check":
      return <Icon name={node.checked ? "pass-filled" : "circle-large"} label={node.checked ? "Done" : "To do"} />;
    case "plain":
      return <p class="plain">{children}</p>;
    default:
      return h(node.tag, null, ...children);
  }
}

interface BlockViewProps {
  block: Block;
  /** All blocks of its text, so that any slice of a fence copies the whole. */
  siblings: readonly Block[];
  actions: MarkdownActions;
}

export function BlockView({ block, siblings, actions }: BlockViewProps): VNode {
  const content = block.type === "markdown" && parse(block).map((node) => draw(node, actions));
  const { continued, cut, indented } = block;
  return (
    <div class={classes("markdown", { continued, cut, indented })}>
      {content || (
        <Code
          code={block.text}
          language={block.language ?? ""}
          onCopy={() => actions.copy(wholeCode(siblings, block).replace(/\r?\n$/, ""))}
        />
      )}
    </div>
  );
}
