// A value that an agent changed, with what the user then decided about each change.

export interface Step<Value> {
  value: Value;
  turn: number;
  kept?: true;
  /** The number of the undo that took it back. */
  undone?: number;
}

export interface History<Value> {
  initial: Value;
  steps: readonly Step<Value>[];
}

/** Keep, undo, rewind and redo only mark steps, so none of them can lose text. */
export type Decision =
  | { type: "keep" }
  | { type: "undo"; id: number }
  | { type: "rewind"; id: number; turn: number }
  | { type: "redo"; id: number }
  /** Drops what no redo can bring back, and folds in what was kept before the oldest checkpoint. */
  | { type: "forget"; before: number };

export const isPending = (step: Step<unknown>): boolean => !step.kept && !step.undone;

export function currentOf<Value>({ initial, steps }: History<Value>): Value {
  return (steps.findLast((step) => !step.undone) ?? { value: initial }).value;
}

/** The value once everything pending is undone. */
export function baselineOf<Value>({ initial, steps }: History<Value>): Value {
  return (steps.findLast((step) => step.kept && !step.undone) ?? { value: initial }).value;
}

/** Returns the same object if the decision does not concern it. */
export function decide<Value, Whole extends History<Value>>(
  history: Whole & History<Value>,
  decision: Decision,
): Whole {
  let { initial, steps }: History<Value> = history;
  if (decision.type === "forget") {
    steps = steps.filter((step) => !step.undone);
    for (; steps[0]?.kept && steps[0].turn < decision.before; steps = steps.slice(1)) initial = steps[0].value;
  } else {
    steps = steps.map((step): Step<Value> => {
      if (decision.type === "redo") return step.undone === decision.id ? { ...step, undone: undefined } : step;
      if (decision.type === "keep") return isPending(step) ? { ...step, kept: true } : step;
      const applies = decision.type === "undo" ? isPending(step) : !step.undone && step.turn >= decision.turn;
      return applies ? { ...step, undone: decision.id } : step;
    });
  }
  const same = steps.length === history.steps.length && steps.every((step, i) => step === history.steps[i]);
  return same ? history : { ...history, initial, steps };
}

/** One pending step for each turn is enough, however often the value changes within it. */
export function withStep<Value>({ initial, steps }: History<Value>, value: Value, turn: number): History<Value> {
  const last = steps.at(-1);
  return {
    initial,
    steps: [...(last?.turn === turn && isPending(last) ? steps.slice(0, -1) : steps), { value, turn }],
  };
}
