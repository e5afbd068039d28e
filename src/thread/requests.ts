// What the host and a view both need to know about a request.
import type { Field, Request } from "./state.js";

/** The cards on screen share this many of the page's nodes, so no one card may need more. */
export const MAX_CARD_NODES = 1500;
/** Further diffs and attachments of a request are only named. */
export const MAX_CARD_PIECES = 4;

/** Nothing waits for its answer. */
export const isOffer = (request: Request): boolean => request.type === "question" && !!request.optional;

/** It reports that the agent could not start or finish. */
export const isFailure = (request: Request): boolean =>
  request.type === "question" && request.severity === "error" && !request.optional;

/** Work is held up until the user answers. */
export const holdsUpWork = (request: Request): boolean => !isOffer(request) && !isFailure(request);

const fieldNodes = (field: Field): number =>
  8 + ("values" in field ? field.values.length * (field.type === "multiselect" ? 4 : 1) : 0);

/** About how many nodes its card has at most. */
export function cardNodes(request: Request): number {
  if (request.type === "form") return request.fields.reduce((sum, field) => sum + fieldNodes(field), 20);
  if (request.type === "question") return 70 + 2 * request.choices.length;
  const { content } = request.tool;
  const chars = content.reduce((sum, piece) => sum + (piece.type === "text" ? piece.text.length : 0), 0);
  const pieces = Math.min(MAX_CARD_PIECES, content.filter(({ type }) => type !== "text").length);
  return 40 + request.options.length + 130 * pieces + Math.min(chars / 2, 800);
}
