// Files, ranges and pasted bytes as attachments. A refusal is thrown, with its reason.
import { createHash } from "node:crypto";
import path from "node:path";
import * as vscode from "vscode";
import type { Attachment } from "../../thread/entries.js";
import { MAX_DATA_BYTES, MAX_TEXT_BYTES, tooLarge } from "./limits.js";

/** The pictures and sounds that models take. */
const MEDIA_TYPES = new Map([
  [".png", "image/png"],
  [".jpg", "image/jpeg"],
  [".jpeg", "image/jpeg"],
  [".gif", "image/gif"],
  [".webp", "image/webp"],
  [".wav", "audio/wav"],
  [".mp3", "audio/mpeg"],
  [".ogg", "audio/ogg"],
  [".flac", "audio/flac"],
  [".m4a", "audio/mp4"],
]);

export function baseName(uri: vscode.Uri): string {
  return path.posix.basename(uri.path) || uri.toString(true);
}

export function textAttachment(name: string, uri: string, text: string, mimeType?: string): Attachment {
  if (Buffer.byteLength(text) > MAX_TEXT_BYTES) throw tooLarge(name, MAX_TEXT_BYTES);
  return { type: "text", name, uri, text, mimeType };
}

/** For content that has no file. A chip replaces one with its address, so different content needs a different one. */
export function looseUri(kind: string, name: string, content: string): string {
  const digest = createHash("sha256").update(content).digest("hex").slice(0, 8);
  return `gangway:${kind}/${digest}/${encodeURIComponent(name.replace(/\p{Surrogate}/gu, ""))}`;
}

/** Such as `3-9`, counting from 1. A range that ends at the start of a line does not include that line. */
function lineSpan({ start, end }: vscode.Range): string {
  const last = end.character === 0 && end.line > start.line ? end.line : end.line + 1;
  return last === start.line + 1 ? `${last}` : `${start.line + 1}-${last}`;
}

export function rangeName(document: vscode.TextDocument, range: vscode.Range): string {
  return `${baseName(document.uri)}:${lineSpan(range)}`;
}

export function fromRange(document: vscode.TextDocument, range: vscode.Range, name?: string): Attachment {
  const uri = document.uri.with({ fragment: `L${lineSpan(range)}` });
  return textAttachment(name ?? rangeName(document, range), uri.toString(), document.getText(range));
}

/** A saved file goes as a link. Text that exists only in the editor travels with the message. */
export async function fromUri(given: vscode.Uri): Promise<Attachment> {
  // A drop names this machine's files as the window sees them, from afar.
  const uri = given.scheme === "vscode-remote" ? vscode.Uri.file(given.path) : given;
  const name = baseName(uri);
  if (uri.scheme !== "file") {
    return textAttachment(name, uri.toString(), (await vscode.workspace.openTextDocument(uri)).getText());
  }
  const unsaved = vscode.workspace.textDocuments.find(
    (document) => document.isDirty && document.uri.scheme === "file" && document.uri.fsPath === uri.fsPath,
  );
  if (unsaved) return textAttachment(name, uri.toString(), unsaved.getText());

  const { type, size } = await vscode.workspace.fs.stat(uri).then(undefined, () => {
    throw new Error(`${uri.fsPath} was not found on the machine where the agent runs.`);
  });
  if (type & vscode.FileType.Directory) return { type: "link", name: `${name}/`, uri: uri.toString() };
  const mimeType = MEDIA_TYPES.get(path.extname(name).toLowerCase());
  if (!mimeType || size === 0 || size > MAX_DATA_BYTES) return { type: "link", name, uri: uri.toString() };
  return media(name, mimeType, Buffer.from(await vscode.workspace.fs.readFile(uri)).toString("base64"));
}

/** A web address stays exactly as it was written, which `Uri` would not keep. */
export async function fromAddress(address: string): Promise<Attachment> {
  if (/^https?:\/\//i.test(address)) return { type: "link", name: address.replace(/^\w+:\/\//, ""), uri: address };
  return fromUri(vscode.Uri.parse(address, true));
}

export async function fromData(name: string, mimeType: string, data: string): Promise<Attachment> {
  if (Buffer.byteLength(data, "base64") > MAX_DATA_BYTES) throw tooLarge(name, MAX_DATA_BYTES);
  if (data === "") throw new Error(`${name} is empty.`);
  if (mimeType.startsWith("audio/") || [...MEDIA_TYPES.values()].includes(mimeType)) return media(name, mimeType, data);
  const uri = looseUri("pasted", name, data);
  // The browser's type is no guide to text: it calls a `.ts` file a video.
  const text = await vscode.workspace.decode(Buffer.from(data, "base64")).then(undefined, () => undefined);
  if (text === undefined || text.includes("\uFFFD") || mimeType === "application/pdf") {
    return { type: "blob", name, uri, data, mimeType: mimeType || undefined };
  }
  return textAttachment(name, uri, text);
}

function media(name: string, mimeType: string, data: string): Attachment {
  return { type: mimeType.startsWith("audio/") ? "audio" : "image", name, mimeType, data };
}
