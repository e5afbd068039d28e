// The pending records as the rows of a list, in which a rename is one row.
import type { Content } from "./content.js";
import { pendingOf, type FileRecord, type Pending } from "./file-record.js";

export interface Row {
  path: string;
  /** Where a renamed file was. */
  from?: string;
  change: "modified" | "created" | "deleted" | "renamed";
  pending: Pending;
  notes: string[];
}

const identity = ({ shape, text }: Content): string =>
  shape.type === "file" ? shape.hash : shape.type === "link" ? shape.target : text;

export function rowsOf(records: Iterable<[string, FileRecord]>): Row[] {
  const rows: Row[] = [];
  for (const [path, record] of records) {
    const pending = pendingOf(record);
    if (!pending) continue;
    const { baseline, current } = pending;
    const change =
      baseline.shape.type === "absent" ? "created" : current.shape.type === "absent" ? "deleted" : "modified";
    rows.push({ path, change, pending, notes: notesOf(pending) });
  }
  const deleted = new Map(
    rows.filter((row) => row.change === "deleted").map((row) => [identity(row.pending.baseline), row]),
  );
  deleted.delete("");
  const merged = new Set<Row>();
  for (const row of deleted.size > 0 ? rows : []) {
    const old = row.change === "created" && deleted.get(identity(row.pending.current));
    if (!old || merged.has(old)) continue;
    merged.add(old);
    Object.assign(row, { change: "renamed", from: old.path });
  }
  return rows.filter((row) => !merged.has(row)).sort((a, b) => (a.path < b.path ? -1 : 1));
}

function notesOf({ baseline: { shape: before }, current: { shape: after }, ...pending }: Pending): string[] {
  const types = [before.type, after.type];
  return [
    pending.overwroteSave && "overwrote your save",
    pending.unknownOrigin && "unknown origin",
    types.includes("file") && "binary or large",
    types.includes("link") && "link",
    "mode" in before &&
      "mode" in after &&
      before.mode !== after.mode &&
      `mode ${before.mode.toString(8)} → ${after.mode.toString(8)}`,
    before.type === "text" && after.type === "text" && before.bom !== after.bom && "encoding changed",
  ].filter((note) => note !== false);
}
