import type { JSX } from "preact";
import type { Level } from "../../src/inspect/rules.js";
import { Icon } from "../shared/controls.js";

export function LevelIcon({ level }: { level: Level }): JSX.Element {
  const [name, label] = level === "mandatory" ? ["error", "Breaks a rule"] : ["warning", "Advisory"];
  return <Icon name={name} class={name} label={label} />;
}
