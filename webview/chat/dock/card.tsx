import type { ComponentChildren, VNode } from "preact";
import { useId } from "preact/hooks";
import type { FieldValue } from "../../../src/thread/state.js";
import { classes, Icon } from "../../shared/controls.js";

export interface Answering {
  answer: (choice: string, values?: Record<string, FieldValue>) => void;
  /** False just after the card has appeared or moved, when a click was probably meant for something else. */
  armed: boolean;
}

interface CardProps {
  icon: string;
  title: string;
  optional?: boolean;
  buttons: ComponentChildren;
  children: ComponentChildren;
}

/** The frame of a request: its body scrolls, and its buttons stay in sight. */
export function Card({ icon, title, optional, buttons, children }: CardProps): VNode {
  const id = useId();
  return (
    <div class={classes("request", { optional })} role="group" aria-labelledby={id}>
      <div class="request-body" tabIndex={0}>
        <div class="note">
          <Icon name={icon} class={icon} />
          <p class="grow title" id={id}>
            {title}
          </p>
        </div>
        {children}
      </div>
      <div class="choices">{buttons}</div>
    </div>
  );
}
