import fc from "fast-check";
import type { ThreadEvent } from "../../../src/thread/events.js";

export const SEEDED = { seed: 20270102, numRuns: 200 };

const id = fc.constantFrom("a", "b", "c");
const text = fc.string({ unit: "grapheme", maxLength: 8 });
const status = fc.constantFrom("pending", "in_progress", "completed", "failed");

export const threadEvent = fc.oneof(
  fc.record({ type: fc.constant("prompt"), text, attachments: fc.constant([]) }),
  {
    weight: 4,
    arbitrary: fc.record({
      type: fc.constant("text"),
      role: fc.constantFrom("agent", "thought", "user"),
      messageId: fc.option(id, { nil: undefined }),
      text,
    }),
  },
  fc.record({
    type: fc.constant("tool"),
    toolCallId: id,
    opens: fc.boolean(),
    change: fc.record({ title: text, status }, { requiredKeys: [] }),
  }),
  fc.record({ type: fc.constant("output"), id, text: fc.oneof(text, fc.constant("x".repeat(60_000))) }),
  fc.record({ type: fc.constant("terminal"), id, change: fc.constant({ exit: { code: 1 } }) }),
  fc.record({ type: fc.constant("notice"), severity: fc.constant("info"), title: text }),
  fc.record({
    type: fc.constantFrom("compaction", "mail"),
    id,
    change: fc.record({ text }, { requiredKeys: [] }),
    append: text,
  }),
) as fc.Arbitrary<ThreadEvent>;

/** As it would come back from JSON. */
export const plainly = (value: unknown) => JSON.parse(JSON.stringify(value));
