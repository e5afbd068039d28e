import assert from "node:assert/strict";
import { execFileSync } from "node:child_process";
import fs from "node:fs";
import path from "node:path";
import { test } from "node:test";
import fc from "fast-check";
import { FileIndex } from "../../../src/editor/context/file-index.js";
import { type Files, scratch, writeFiles } from "../../support/scratch.js";

const open = (root: string, globs: string[] = []) => new FileIndex(root, { globs, useIgnoreFiles: true });
const empty = (...names: string[]): Files => Object.fromEntries(names.map((name) => [name, ""]));

async function find(index: FileIndex, query: string) {
  await index.refresh();
  return index.search(query, 1000).map(({ found }) => found.path.target);
}
const texts = async (index: FileIndex) => (await find(index, ".txt")).filter((name) => name.endsWith(".txt")).sort();

test("names rank above paths, abbreviations match, and folders are found", async () => {
  const index = open(
    scratch(empty("user/service/index.ts", "src/user-service.ts", "src/deep/er/app.ts", "app.ts", "문서/안내.md")),
  );
  assert.equal((await find(index, "userservice"))[0], "src/user-service.ts");
  assert.equal((await find(index, "usvc"))[0], "src/user-service.ts");
  assert.deepEqual((await find(index, "app.ts")).slice(0, 2), ["app.ts", "src/deep/er/app.ts"]);
  assert.equal((await find(index, "deep/app"))[0], "src/deep/er/app.ts");
  assert.equal((await find(index, "DEEP"))[0], "src/deep/");
  assert.deepEqual(await find(index, "안내"), ["문서/안내.md"]);
  assert.deepEqual(await find(index, ""), ["src/", "user/", "문서/", "app.ts"]);
});

test("ignore files work with a BOM and CRLF, beside the editor's excludes; links are not followed", async () => {
  const root = scratch({
    ...empty("a.txt", "b.txt", "c.txt", "d.txt", "out/e.txt", "x/node_modules/f.txt", ".git/g.txt", ".../h.txt"),
    ".gitignore": "\uFEFFb.txt\r\n# a.txt\r\nout/\r\n",
    ".ignore": "c.txt",
    ".git/info/exclude": "d.txt",
  });
  fs.symlinkSync(root, path.join(root, "loop"), "junction");
  assert.deepEqual(await texts(open(root, ["**/node_modules"])), [".../h.txt", "a.txt"]);
  assert.equal((await texts(new FileIndex(root, { globs: [], useIgnoreFiles: false }))).length, 7);
  assert.deepEqual(await texts(open(path.join(root, "missing"))), []);
});

const folders = fc.array(fc.constantFrom("a/", "b/"), { maxLength: 3 }).map((steps) => steps.join(""));
const patterns = fc.constantFrom("a/", "/b", "x.txt", "!x.txt", "*.txt", "!a/", "a/y.txt", "**/b/x.txt", "b/*", "!y.*");
const file = fc.oneof(
  fc.tuple(folders, fc.constantFrom("x.txt", "y.txt")).map(([folder, name]) => [folder + name, ""] as const),
  fc.tuple(folders, fc.array(patterns, { maxLength: 2 })).map(([at, lines]) => [`${at}.gitignore`, lines.join("\n")]),
);

test("it lists what git lists", async () => {
  const git = (cwd: string, ...args: string[]) => execFileSync("git", args, { cwd, encoding: "utf8" });
  const repository = scratch();
  git(repository, "init", "-q");
  await fc.assert(
    fc.asyncProperty(fc.array(file, { minLength: 8, maxLength: 20 }), async (files) => {
      const root = scratch(Object.fromEntries(files));
      const flags = [`--git-dir=${repository}/.git`, "ls-files", "-o", "--exclude-per-directory=.gitignore", "*.txt"];
      assert.deepEqual(
        await texts(open(root)),
        git(root, ...flags)
          .split("\n")
          .filter(Boolean)
          .sort(),
      );
    }),
    { seed: 6, numRuns: 100 },
  );
});

test("after any changes it equals a fresh index", async () => {
  const removal = folders.filter(Boolean).map((folder) => [folder.slice(0, -1), undefined] as const);
  await fc.assert(
    fc.asyncProperty(fc.array(fc.array(fc.oneof(file, file, removal), { maxLength: 5 })), async (rounds) => {
      const root = scratch();
      const index = open(root);
      for (const changes of rounds) {
        for (const [name, text] of changes) {
          const target = path.join(root, name!);
          const existed = text === undefined && fs.existsSync(target);
          // A watcher reports a removed folder once, and not what was in it.
          if (text === undefined) fs.rmSync(target, { recursive: true, force: true });
          else writeFiles(root, { [name!]: text });
          if (existed || text !== undefined) index.touch(target);
        }
        assert.deepEqual(await texts(index), await texts(open(root)));
      }
    }),
    { seed: 6, numRuns: 100 },
  );
});
