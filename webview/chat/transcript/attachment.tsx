import type { VNode } from "preact";
import { useMemo, useState } from "preact/hooks";
import type { Attachment } from "../../../src/thread/entries.js";
import { isOpenable } from "../../markdown/links.js";
import { Button, classes, Icon, Link } from "../../shared/controls.js";
import { openLink } from "../host.js";
import { CHIP_ICONS } from "../prompt/chips.js";

const MAX_PREVIEW_CHARS = 20_000;

function Media({ type, name, mimeType, data }: Extract<Attachment, { type: "image" | "audio" }>): VNode {
  const [enlarged, setEnlarged] = useState(false);
  const source = useMemo(() => `data:${mimeType};base64,${data}`, [mimeType, data]);
  if (type === "audio") return <audio controls src={source} aria-label={name} />;
  return (
    <Button
      class={classes("picture", { enlarged })}
      title={name}
      aria-expanded={enlarged}
      repeats
      onPress={() => setEnlarged(!enlarged)}
    >
      <img src={source} alt={name || "Image"} />
    </Button>
  );
}

function TextAttachment({ name, uri, text }: Extract<Attachment, { type: "text" }>): VNode {
  const [open, setOpen] = useState(false);
  return (
    <>
      <Button
        class="chip"
        icon={CHIP_ICONS.text}
        title={uri}
        aria-expanded={open}
        repeats
        onPress={() => setOpen(!open)}
      >
        <span class="clip">{name}</span>
      </Button>
      {open && (
        <div class="preview">
          <pre class="verbatim" tabIndex={0}>
            {text.slice(0, MAX_PREVIEW_CHARS)}
            {text.length > MAX_PREVIEW_CHARS && "\n…"}
          </pre>
          {isOpenable(uri) && <Link onOpen={() => openLink(uri)}>Open {name}</Link>}
        </div>
      )}
    </>
  );
}

export function AttachmentView({ attachment }: { attachment: Attachment }): VNode {
  if (attachment.type === "text") return <TextAttachment {...attachment} />;
  if (!("uri" in attachment)) return <Media {...attachment} />;
  const { type, name, uri } = attachment;
  return (
    <span class="chip" title={uri}>
      <Icon name={CHIP_ICONS[type]} />
      <span class="clip">{isOpenable(uri) ? <Link onOpen={() => openLink(uri)}>{name}</Link> : name}</span>
    </span>
  );
}
