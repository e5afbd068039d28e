// From what a form's controls hold to the values of an answer.
import type { Field, FieldValue } from "../../../src/thread/state.js";

/** Numbers are held as they are typed. */
export type Input = string | boolean | string[];

export function initialInput({ type, initial }: Field): Input {
  if (type === "boolean") return initial === true;
  if (type === "multiselect") return Array.isArray(initial) ? initial : [];
  return initial === undefined ? "" : String(initial);
}

const isDate = (text: string): boolean => /^\d{4}-\d\d-\d\d$/.test(text) && !!new Date(text).toJSON()?.startsWith(text);

const FORMATS: Record<string, [test: (text: string) => boolean, problem: string]> = {
  email: [(text) => /^[^\s@]+@[^\s@]+$/.test(text), "Enter an email address."],
  uri: [(text) => URL.canParse(text), "Enter a whole address, such as https://example.com."],
  date: [isDate, "Enter a date, such as 2030-12-31."],
  "date-time": [
    (text) =>
      isDate(text.slice(0, 10)) &&
      /^.{10}T\d\d:\d\d:\d\d(\.\d+)?(Z|[+-]\d\d:\d\d)$/i.test(text) &&
      !isNaN(Date.parse(text)),
    "Enter a date and time, such as 2030-12-31T09:00:00Z.",
  ],
};

function outside(count: number, least: number | undefined, most: number | undefined): string | undefined {
  if (least !== undefined && count < least) return `at least ${least}`;
  return most !== undefined && count > most ? `at most ${most}` : undefined;
}

function problemWith(field: Field, input: Input): string | undefined {
  if (field.type === "multiselect") {
    const bound = outside((input as string[]).length, field.minItems, field.maxItems);
    return bound && `Choose ${bound}.`;
  }
  if (field.type === "number" || field.type === "integer") {
    const number = String(input).trim() ? Number(input) : NaN;
    if (!Number.isFinite(number)) return "Enter a number.";
    if (field.type === "integer" && !Number.isSafeInteger(number)) return "Enter a whole number.";
    const bound = outside(number, field.minimum, field.maximum);
    return bound && `Enter ${bound}.`;
  }
  if (field.type !== "string") return undefined;
  const text = input as string;
  const bound = outside(Array.from(text).length, field.minLength, field.maxLength);
  if (bound) return `Enter ${bound} characters.`;
  const format = Object.hasOwn(FORMATS, field.format ?? "") ? FORMATS[field.format!] : undefined;
  // The host tries the pattern, since a page cannot stop one that runs away.
  return format && !format[0](text) ? format[1] : undefined;
}

/** Neither is set for an optional field that was left empty. */
export function readField(field: Field, input: Input): { value?: FieldValue; problem?: string } {
  if (typeof input !== "boolean" && !input.length) return field.required ? { problem: "This is required." } : {};
  const problem = problemWith(field, input);
  if (problem) return { problem };
  return { value: field.type === "number" || field.type === "integer" ? Number(input) : input };
}
