// Terminal output as coloured runs of text. Only colours and weight get through.
import Anser from "anser";

const MAX_STYLED_RUNS = 200;
const COLOURS = ["Black", "Red", "Green", "Yellow", "Blue", "Magenta", "Cyan", "White"];

const STRINGS = /\x1b[\]PX^_][^\x07\x1b\n]*(?:\x07|\x1b\\)?/g;
const SEQUENCES = /\x1b(?:\[[0-?]*[ -/]*(?:[@-~]|$)|[ -/]*[0-~]?)/g;
const CONTROLS = /[\x00-\x08\x0b\x0c\x0e-\x1a\x1c-\x1f\x7f-\x9f]/g;
const STYLE = /\x1b\[[\d;]*m/g;

export interface Run {
  text: string;
  style?: {
    /** The style sheet makes this legible on the theme's background. */
    "--ansi"?: string;
    color?: string;
    backgroundColor?: string;
    fontWeight?: string;
    fontStyle?: string;
    textDecoration?: string;
  };
}

/** A carriage return starts its line again, as progress bars expect. The styles before it still hold. */
function lastPass(line: string): string {
  if (!line.includes("\r")) return line;
  const passes = line.split("\r");
  const last = Math.max(
    0,
    passes.findLastIndex((pass) => pass.replace(STYLE, "")),
  );
  return passes.map((pass, index) => (index === last ? pass : (pass.match(STYLE)?.join("") ?? ""))).join("");
}

function neutralise(output: string): string {
  return output
    .replace(STRINGS, "")
    .replace(SEQUENCES, (sequence) => {
      if (/^\x1b\[[\d;]*m$/.test(sequence)) return sequence;
      return /^\x1b\[[01]?G$/.test(sequence) ? "\r" : "";
    })
    .replace(CONTROLS, "")
    .split("\n")
    .map(lastPass)
    .join("\n");
}

export const plainOutput = (output: string): string => neutralise(output).replace(STYLE, "").trimEnd();

function colour(name: string | null, exact: string | null): string | undefined {
  if (!name) return undefined;
  if (name === "ansi-truecolor") return `rgb(${exact})`;
  const index = /^ansi-palette-(\d+)$/.exec(name)?.[1];
  if (index) return `rgb(${Anser.ansiToJson(`\x1b[38;5;${index}m.`).at(-1)!.fg})`;
  const base = COLOURS.find((known) => name.endsWith(known.toLowerCase()));
  return base && `var(--vscode-terminal-ansi${name.includes("bright") ? "Bright" : ""}${base})`;
}

export function colouredOutput(output: string): Run[] {
  const chunks = Anser.ansiToJson(neutralise(output).trimEnd(), { use_classes: true, remove_empty: true });
  const unstyled = chunks.splice(0, Math.max(0, chunks.length - MAX_STYLED_RUNS));
  const runs = chunks.map(({ content, fg, bg, fg_truecolor, bg_truecolor, decorations }): Run => {
    if (!fg && !bg && !decorations.length) return { text: content };
    const style = {
      [bg ? "color" : "--ansi"]: colour(fg, fg_truecolor),
      backgroundColor: colour(bg, bg_truecolor),
      fontWeight: decorations.includes("bold") ? "bold" : undefined,
      fontStyle: decorations.includes("italic") ? "italic" : undefined,
      textDecoration: decorations.includes("underline") ? "underline" : undefined,
    };
    return { text: content, style };
  });
  return [{ text: unstyled.map(({ content }) => content).join("") }, ...runs];
}
