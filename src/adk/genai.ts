// The message types that ADK uses and does not export.
import type { Event } from "@google/adk";

export type Content = NonNullable<Event["content"]>;
export type Part = NonNullable<Content["parts"]>[number];
export type Args = Record<string, unknown>;
