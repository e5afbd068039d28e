import { resolve } from "node:path";
import type { BaseTool } from "@google/adk";
import * as z from "zod";
import type { Args } from "../genai.js";
import type { AcpSession, ToolCallDetails } from "../server/options.js";
import { headline } from "../text.js";
import { commandTool } from "./command-tool.js";
import { fileTools } from "./file-tools.js";
import { searchTools } from "./search-tools.js";
import { defineTool } from "./tool.js";
import { shortPath, type Workspace } from "./workspace.js";

export function codingTools(workspace: Workspace, keyVariables: readonly string[]): BaseTool[] {
  const { session } = workspace;
  return [...fileTools(workspace), ...searchTools(workspace), commandTool(session, keyVariables), planTool(session)];
}

function planTool(session: AcpSession): BaseTool {
  const entry = z.object({ content: z.string().min(1), status: z.enum(["pending", "in_progress", "completed"]) });
  return defineTool(
    "update_plan",
    "Shows the user your plan as a checklist. Send the whole list each time.",
    { entries: z.array(entry).max(100) },
    async ({ entries }) => {
      await session.setPlan(entries.map((step) => ({ ...step, priority: "medium" })));
      return "The plan is updated.";
    },
  );
}

/** The arguments are the model's, and not yet validated. */
export function describeTool(name: string, args: Args, cwd: string): ToolCallDetails | false | undefined {
  const text = (value: unknown): string => (typeof value === "string" ? value : "");
  const path = shortPath(cwd, text(args.path));
  const pattern = headline(text(args.pattern), 100) + (path === "." ? "" : ` in ${path}`);
  const line = Number.isInteger(args.offset) && Number(args.offset) > 0 ? Number(args.offset) : undefined;
  const descriptions = new Map<string, ToolCallDetails | false>([
    ["read_file", { kind: "read", title: `Read ${path}`, locations: [{ path: resolve(cwd, path), line }] }],
    ["edit_file", { kind: "edit", title: `Edit ${path}` }],
    ["write_file", { kind: "edit", title: `Write ${path}` }],
    ["list_directory", { kind: "search", title: `List ${path}`, locations: [] }],
    ["glob", { kind: "search", title: `Find ${pattern}`, locations: [] }],
    ["grep", { kind: "search", title: `Search for ${pattern}`, locations: [] }],
    // In full: some clients show nothing else when they ask.
    ["run_command", { kind: "execute", title: text(args.command) || "Run a command" }],
    // The plan itself shows.
    ["update_plan", false],
  ]);
  return descriptions.get(name);
}
