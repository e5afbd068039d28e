import type { Mode } from "../server/options.js";

export const ACCEPT_EDITS = "accept-edits";
export const PLAN = "plan";

export const MODES: Mode[] = [
  { id: "ask", name: "Ask", description: "Asks before each edit and command" },
  { id: ACCEPT_EDITS, name: "Accept edits", description: "Edits without asking, and asks before each command" },
  { id: PLAN, name: "Plan", description: "Reads and plans, and changes nothing", readOnly: true },
];
