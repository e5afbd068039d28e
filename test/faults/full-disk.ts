// Fills real file systems. It mounts them, so `npm run faults` starts it in a mount namespace of its own.
import assert from "node:assert/strict";
import { execFileSync } from "node:child_process";
import fs from "node:fs";
import path from "node:path";
import { atExit, type Chat, extend, openChat, scratch, sharing, until, writeFiles } from "../support/index.js";

const text = (author: string, lines = 2000) => `written by ${author}\n${"a line that takes up room\n".repeat(lines)}`;
const [OLD, LONGER] = [text("the user"), text("the agent", 4000)];

function smallDisk(folder: string) {
  fs.mkdirSync(folder, { recursive: true });
  execFileSync("mount", ["-t", "tmpfs", "-o", "size=8m", "tmpfs", folder]);
  atExit(() => execFileSync("umount", ["--lazy", folder]));
  // Snapshots never look in there.
  const ballast = path.join(folder, ".git/ballast");
  fs.mkdirSync(path.dirname(ballast));
  return {
    fill: () => assert.throws(() => fs.appendFileSync(ballast, Buffer.alloc(9e6)), { code: "ENOSPC" }),
    free: () => fs.rmSync(ballast, { force: true }),
  };
}

const it = sharing(async () => {
  const root = scratch();
  const work = smallDisk(path.join(root, "workspace"));
  const store = smallDisk(path.join(root, "data/User/globalStorage/gangway.gangway"));
  const chat = await openChat({ root });
  const afterCase = async () => {
    for (const disk of [work, store]) disk.free();
    await chat.newChat();
  };
  return extend(chat, { work, store, afterCase });
});

function byCommand(t: Chat, change: () => void): void {
  t.agent.update({ sessionUpdate: "tool_call", toolCallId: "sh", title: "sh", kind: "execute", status: "in_progress" });
  change();
  t.agent.update({ sessionUpdate: "tool_call_update", toolCallId: "sh", status: "completed" });
}

it("a write to a full disk fails with the reason, and changes neither file nor buffer", async (t) => {
  writeFiles(t.workspace, { "w/closed.txt": OLD, "w/linked.txt": OLD, "w/typed.txt": OLD });
  fs.linkSync(t.at("w/linked.txt"), t.at("w/twin.txt"));
  await t.prompt();
  await t.typeAtEnd("w/typed.txt", "mine");
  t.work.fill();
  for (const name of ["closed", "linked", "new"]) {
    assert.match((await t.write(`w/${name}.txt`, LONGER)).error.message, /the disk is full/);
  }
  const typed = (await t.read("w/typed.txt")).result.content;
  assert.match((await t.write("w/typed.txt", `${LONGER}${typed}`)).error.message, /disk is full/);
  assert.deepEqual(
    fs.readdirSync(t.at("w")).map((name) => t.disk(`w/${name}`).toString() === OLD),
    [true, true, true, true],
  );
  assert.equal(await t.documentText("w/typed.txt"), `${OLD}mine`);
  assert.ok(await t.vscode((vscode) => vscode.window.activeTextEditor!.document.isDirty));

  t.work.free();
  assert.equal((await t.write("w/typed.txt", `${LONGER}${typed}`)).error, undefined);
  assert.equal(t.disk("w/typed.txt").toString(), `${LONGER}${OLD}mine`);
});

it("an undo on a full disk says so, and works once there is room", async (t) => {
  writeFiles(t.workspace, { "u/cut.txt": OLD, "u/gone.txt": LONGER });
  await t.prompt();
  byCommand(t, () => (fs.writeFileSync(t.at("u/cut.txt"), "short\n"), fs.rmSync(t.at("u/gone.txt"))));
  await t.endTurn();
  await t.shows("2 files");
  t.work.fill();
  await t.press("Undo All");
  await t.shows(/2 files were left as they are[^]*the disk is full/);
  assert.deepEqual([fs.readdirSync(t.at("u")), t.disk("u/cut.txt").toString()], [["cut.txt"], "short\n"]);

  t.work.free();
  await t.press("Undo All");
  await until("both files", () => t.disk("u/cut.txt").toString() + t.disk("u/gone.txt").toString() === OLD + LONGER);
});

it("a chat goes on while its store is full, and is stored whole once there is room", async (t) => {
  await t.prompt("the first prompt");
  await t.endTurn();
  writeFiles(t.workspace, { "s/uncopied.txt": text("nobody else") });
  t.store.fill();
  await t.prompt("the second prompt");
  await t.shows(/chat could not be saved[^]*(disk is full|no space left)/);
  t.agent.say("The answer's end.");
  byCommand(t, () => fs.appendFileSync(t.at("s/uncopied.txt"), "more\n"));
  await t.endTurn();

  t.store.free();
  await t.execute("gangway.undoAll");
  assert.equal(t.disk("s/uncopied.txt").toString(), `${text("nobody else")}more\n`);
  await t.reload();
  await t.shows(/the first prompt[^]*the second prompt[^]*The answer's end/);
});
