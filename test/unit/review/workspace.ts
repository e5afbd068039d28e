// A real folder and a real store, with an editor that has no document open.
import assert from "node:assert/strict";
import type { Buffer } from "node:buffer";
import fs from "node:fs";
import path from "node:path";
import { keep, preview, redo, undo, type Scope } from "../../../src/review/decisions.js";
import { rowsOf } from "../../../src/review/listing.js";
import { Monitor, type EditorFiles } from "../../../src/review/monitor.js";
import { Review } from "../../../src/review/review.js";
import { LIMITS, type Limits } from "../../../src/review/snapshot.js";
import { Store } from "../../../src/review/store.js";
import { scratch, writeFiles } from "../../support/scratch.js";

export const NO_DOCUMENTS: EditorFiles = {
  isDirty: () => false,
  wasTyped: async () => false,
  save: async () => {},
  diskChanged: async () => {},
  merge: async () => {},
};

export function workspace(files: Record<string, string | Buffer> = {}, limits: Partial<Limits> = {}) {
  const home = fs.realpathSync(scratch());
  const root = path.join(home, "project");
  fs.mkdirSync(root);
  writeFiles(root, files);
  const at = (name: string) => path.resolve(root, name);
  const store = new Store(path.join(home, "store"));
  const newWindow = () => new Monitor(store, NO_DOCUMENTS, { ...LIMITS, ...limits });
  const monitor = newWindow();
  let count = 0;

  function chat(id = "chat", { window = monitor, roots = [root] } = {}) {
    const warnings: string[] = [];
    const review = new Review(window, id, roots, { changed() {}, warn: (...parts) => warnings.push(parts.join(" ")) });
    const prompt = (entryId = `m${++count}`) => review.beforePrompt(entryId, new AbortController().signal);
    const call = (more: { isCommand?: boolean; paths?: string[]; reads?: string[]; finished?: boolean }) =>
      review.called({ id: `t${++count}`, isCommand: false, finished: true, paths: [], reads: [], ...more });
    const rows = () => rowsOf(review.ledger.records);
    const takeBack = async (scope: Scope = {}) =>
      undo(review, { ...scope, targets: await preview(review, scope) }, "Undo", (paths) => `undid ${paths.length}`);
    return {
      review,
      warnings,
      prompt,
      call,
      rows,
      takeBack,
      /** A turn in which a command does `work`. */
      async turn(work: () => unknown) {
        const note = await prompt();
        await work();
        call({ isCommand: true });
        await review.afterTurn();
        return note;
      },
      listed: () => rows().map((row) => [row.change, path.relative(root, row.path), ...row.notes].join(" ")),
      missed: () =>
        review.ledger
          .missedSince()
          .map((miss) => `${path.relative(root, miss.path)}: ${miss.reason}`)
          .sort(),
      undo: async (scope?: Scope) => assert.deepEqual(await takeBack(scope), []),
      redo: async () => assert.deepEqual(await redo(review, () => "redid"), []),
      keepAll: () =>
        keep(
          review,
          [...review.ledger.records.keys()].map((file) => ({ path: file })),
        ),
    };
  }

  return {
    home,
    root,
    at,
    store,
    monitor,
    newWindow,
    chat,
    write: (more: Record<string, string | Buffer>) => writeFiles(root, more),
    read: (name: string) => fs.readFileSync(at(name), "utf8"),
    /** As the editor does it. */
    save(name: string, text: string) {
      fs.writeFileSync(at(name), text);
      monitor.report(at(name), Promise.resolve(Buffer.from(text)), "user");
    },
  };
}

/** Every name, mode, link and byte below a folder. */
export function everything(folder: string): Record<string, string> {
  const found: Record<string, string> = {};
  const visit = (name: string) => {
    const file = path.join(folder, name);
    const stats = fs.lstatSync(file);
    if (stats.isSymbolicLink()) found[name] = `-> ${fs.readlinkSync(file)}`;
    else if (stats.isFile()) found[name] = `${stats.mode.toString(8)} ${fs.readFileSync(file, "latin1")}`;
    else {
      found[name] = "folder";
      for (const child of fs.readdirSync(file)) visit(path.join(name, child));
    }
  };
  visit(".");
  return found;
}
