import assert from "node:assert/strict";
import { execFileSync } from "node:child_process";
import path from "node:path";
import { test } from "node:test";
import { uncommittedChanges } from "../../../src/editor/context/git-diff.js";
import { scratch, writeFiles } from "../../support/scratch.js";

test("the diff before and after the first commit, whatever git's settings", async () => {
  const root = scratch({ "a.txt": "one\n", "sub/é.txt": "two\n" });
  const git = (...args: string[]) =>
    execFileSync("git", ["-c", "user.name=t", "-c", "user.email=t@t.invalid", ...args], { cwd: root });
  await assert.rejects(uncommittedChanges([root]), /not in a git repository/);
  git("init", "-q");
  git("config", "color.ui", "always");
  git("config", "diff.external", "false");
  git("add", ".");
  assert.match(await uncommittedChanges([root]), /^\+\+\+ b\/a.txt\n.*\n\+one$/m);
  git("commit", "-qm", "first");
  await assert.rejects(uncommittedChanges([root]), /no uncommitted changes/);

  writeFiles(root, { "a.txt": "staged\n" });
  git("add", ".");
  writeFiles(root, { "sub/é.txt": "unstaged\n", "sub/.env": "SECRET=1" });
  const all = await uncommittedChanges([root]);
  assert.match(all, /\+staged\n.*\+unstaged\n# Untracked: sub\/.env\n$/s);
  assert.doesNotMatch(all, /SECRET/);
  const sub = await uncommittedChanges([path.join(root, "sub"), scratch()]);
  assert.match(sub, /^# In .*sub\ndiff --git a\/é.txt/);
  assert.doesNotMatch(sub, /a\.txt/);

  writeFiles(root, { "a.txt": "long line\n".repeat(200_000) });
  await assert.rejects(uncommittedChanges([root]), /The diff is larger than 1 MB/);
});
