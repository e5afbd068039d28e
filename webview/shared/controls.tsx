import type { ButtonHTMLAttributes, ComponentChildren, VNode } from "preact";
import { useErrorBoundary, useState } from "preact/hooks";

export function classes(...parts: (string | undefined | Record<string, unknown>)[]): string {
  return parts
    .flatMap((part) => (typeof part === "object" ? Object.keys(part).filter((name) => part[name]) : (part ?? [])))
    .join(" ");
}

/** The key belongs to an input method. Safari reports the one that ends a composition only by its code. */
export const isComposing = (event: KeyboardEvent): boolean => event.isComposing || event.keyCode === 229;

export const plural = (count: number, noun: string): string => `${count} ${noun}${count === 1 ? "" : "s"}`;

/** A codicon. Without a `label` it is decoration. */
export function Icon({ name, label, class: extra }: { name: string; label?: string; class?: string }): VNode {
  const className = classes(`codicon codicon-${name}`, extra);
  if (!label) return <span class={className} aria-hidden="true" />;
  return <span class={className} role="img" aria-label={label} title={label} />;
}

type ButtonProps = Omit<ButtonHTMLAttributes, "class" | "onClick" | "icon" | "label"> & {
  onPress: () => void;
  look?: "quiet" | "primary" | "secondary";
  icon?: string;
  /** Its name and tooltip, where its content does not say enough. */
  label?: string;
  class?: string;
  /** Takes the second click of a double click too. Others do not, as it may have been meant for what was there. */
  repeats?: boolean;
};

export function Button(props: ButtonProps): VNode {
  const { onPress, look = "quiet", icon, label, class: extra, repeats, children, ...rest } = props;
  return (
    <button
      type="button"
      class={classes("button", look, extra)}
      aria-label={label}
      title={label}
      onClick={(event) => (repeats || event.detail < 2) && !rest["aria-disabled"] && onPress()}
      {...rest}
    >
      {icon && <Icon name={icon} />}
      {children}
    </button>
  );
}

export function CopyButton({ onCopy, ...rest }: { label: string; class?: string; onCopy: () => void }): VNode {
  const [copied, setCopied] = useState(false);
  const press = (): void => {
    onCopy();
    setCopied(true);
    setTimeout(() => setCopied(false), 1200);
  };
  return <Button icon={copied ? "check" : "copy"} onPress={press} {...rest} />;
}

/** Has no `href`, which VS Code would open by itself, past the host's checks. */
export function Link(props: { onOpen: () => void; title?: string; children: ComponentChildren }): VNode {
  return (
    <a
      role="link"
      tabIndex={0}
      title={props.title}
      onClick={() => props.onOpen()}
      onKeyDown={(event) => event.key === "Enter" && props.onOpen()}
    >
      {props.children}
    </a>
  );
}

/** Keeps a fault in one part from breaking the page. */
export function Boundary({ children }: { children: ComponentChildren }): VNode {
  const [error, retry] = useErrorBoundary((fault) => console.error(fault));
  if (!error) return <>{children}</>;
  return (
    <p class="muted">
      This part could not be shown. <Link onOpen={retry}>Try again</Link>
    </p>
  );
}
