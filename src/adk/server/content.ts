// Between ACP's content blocks and the parts that a model reads and writes.
import type { ContentBlock, PromptCapabilities } from "@agentclientprotocol/sdk/unstable";
import { fenced } from "../../thread/markdown.js";
import type { Part } from "../genai.js";
import { invalid } from "./controls.js";

const MAX_BLOB_MIB = 20;
const NEEDS = { image: "image", audio: "audio", resource: "embeddedContext" } as const;

/** Throws unless the whole prompt can be taken. */
export function toParts(prompt: readonly ContentBlock[], capabilities: PromptCapabilities): Part[] {
  const parts = prompt
    // ADK drops a whole message whose first part is empty text.
    .filter((block) => block.type !== "text" || block.text.trim() !== "")
    .flatMap((block): Part[] => {
      if (block.type === "text") return [{ text: block.text }];
      if (block.type === "resource_link") return [{ text: `[${block.name}](${block.uri})` }];
      if (!capabilities[NEEDS[block.type]]) throw invalid(`this agent does not take ${block.type} content`);
      if (block.type !== "resource") return [blob(block.data, block.mimeType)];
      const { resource } = block;
      if ("text" in resource) return [{ text: `Contents of ${resource.uri}:\n${fenced(resource.text)}` }];
      return [{ text: `Contents of ${resource.uri}:` }, blob(resource.blob, resource.mimeType)];
    });
  if (!parts.length) throw invalid("the prompt is empty");
  return parts;
}

function blob(data: string, mimeType: string | null | undefined): Part {
  if (Buffer.byteLength(data, "base64") > MAX_BLOB_MIB * 2 ** 20) {
    throw invalid(`an attachment is larger than ${MAX_BLOB_MIB} MiB`);
  }
  if (/[^\w+/=\s-]/.test(data)) throw invalid("the data of an attachment is not base64");
  return { inlineData: { data, mimeType: mimeType || "application/octet-stream" } };
}

/** Undefined for calls, their results and empty parts. */
export function toBlock(part: Part): ContentBlock | undefined {
  const { text, inlineData, fileData, executableCode, codeExecutionResult } = part;
  if (text) return { type: "text", text };
  const code = executableCode?.code ?? codeExecutionResult?.output;
  if (code) return { type: "text", text: `\n${fenced(code)}\n` };
  if (fileData?.fileUri) {
    const { fileUri: uri, displayName: name = uri, mimeType } = fileData;
    return { type: "resource_link", uri, name, mimeType };
  }
  if (!inlineData?.data) return undefined;
  const { data, mimeType = "application/octet-stream", displayName = "data" } = inlineData;
  if (mimeType.startsWith("image/")) return { type: "image", data, mimeType };
  if (mimeType.startsWith("audio/")) return { type: "audio", data, mimeType };
  return { type: "resource", resource: { uri: `attachment:${encodeURIComponent(displayName)}`, mimeType, blob: data } };
}
