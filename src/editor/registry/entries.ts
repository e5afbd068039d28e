// The user's own `gangway.agents`, as installing and uninstalling change it.
import * as vscode from "vscode";

type Entries = Record<string, { type?: unknown } | null | undefined>;

function userEntries(): Entries {
  return vscode.workspace.getConfiguration("gangway").inspect<Entries>("agents")?.globalValue ?? {};
}

async function save(entries: Entries): Promise<void> {
  await vscode.workspace.getConfiguration("gangway").update("agents", entries, vscode.ConfigurationTarget.Global);
}

/** An entry with a command of the user's own is never overwritten. */
export function requireFreeId(id: string): void {
  const entries = vscode.workspace.getConfiguration("gangway").get<Entries>("agents", {});
  if (Object.hasOwn(entries, id) && entries[id]?.type !== "registry") {
    throw new Error(`The setting gangway.agents has an entry "${id}" of your own. Rename it to use the registry's.`);
  }
}

export async function addEntry(id: string): Promise<void> {
  requireFreeId(id);
  if (!Object.hasOwn(userEntries(), id)) await save({ ...userEntries(), [id]: { type: "registry" } });
}

/** Resolves to false if the entry stays, because the user has added to it: `env` may hold their only copy of a key. */
export async function removeEntry(id: string): Promise<boolean> {
  const { [id]: entry, ...others } = userEntries();
  if (entry?.type !== "registry") return true;
  if (Object.keys(entry).length > 1) return false;
  await save(others);
  return true;
}
