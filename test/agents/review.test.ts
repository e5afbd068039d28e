import assert from "node:assert/strict";
import { AGENTS, openAgentChat, realAgent } from "../support/agents.js";
import { scratch, sharing, until } from "../support/index.js";

const TEXT = "first\nhello\nthird\nfourth\nlast\n";
const BINARY = Buffer.of(0, 0xa9, 0xff, 13, 10);

// One editor serves all the agents. The bundled one takes its model from the editor's environment, so it opens it.
const it = sharing(async () => {
  const root = scratch();
  const opener = AGENTS.find((id) => id === "gangway") ?? AGENTS[0]!;
  const others = await Promise.all(AGENTS.filter((id) => id !== opener).map((id) => realAgent(id, { root })));
  const t = await openAgentChat(opener, {
    root,
    files: Object.fromEntries(
      AGENTS.flatMap((id): [string, string | Buffer][] => [
        [`${id}-edit.txt`, TEXT],
        [`${id}-old.bin`, BINARY],
      ]),
    ),
    settings: {
      "files.autoSave": "off",
      "gangway.agents": Object.fromEntries(others.map(({ id, entry }) => [id, entry])),
    },
  });
  const closers = [t.close, ...others.map((agent) => agent.close)];
  return Object.assign(t, {
    agents: [t.agent, ...others],
    async close() {
      for (const close of closers) await close();
    },
  });
});

for (const id of AGENTS) {
  it(`${id}: an edit, a new file and a command's changes are listed and undone, and the user's line stays`, async (t) => {
    const agent = t.agents.find((other) => other.id === id)!;
    const [edit, made, shell, old] = [`${id}-edit.txt`, `${id}-made.txt`, `${id}-shell.txt`, `${id}-old.bin`];
    await t.configure("gangway.defaultAgent", id);
    await t.execute("gangway.closeChat");
    await t.show();
    await t.frame.getByPlaceholder(new RegExp(id === "gangway" ? "Gangway" : id, "i")).waitFor();
    await t.openFile(edit);
    agent.script(
      { read: edit },
      { edit, from: "hello", to: "안녕하세요" },
      async () => {
        await until("the edit in the editor", async () => (await t.documentText(edit))?.includes("안녕하세요"));
        await t.typeAtEnd(edit, "mine");
        await t.execute("workbench.action.files.save");
      },
      { create: made, content: "made\n" },
      { run: `echo shell > ${shell} && mv ${old} ${old}.moved` },
    );
    await t.type("go");
    await until("the prompt to reach the model", () => agent.requests.length > 0, 120_000);
    await t.finish();

    const expected = [`${edit}, modified`, `${made}, created`, `${shell}, created`, `${old}.moved, renamed`];
    for (const name of expected) await t.button(name).waitFor();
    await t.shows(/\b4 files/);
    assert.doesNotMatch(await t.text(), /unknown origin/);
    assert.equal(t.disk(edit).toString(), `${TEXT.replace("hello", "안녕하세요")}mine`);
    await t.press("Undo All");
    await t.shows("Undo All can be reversed");
    assert.deepEqual([t.disk(edit).toString(), t.disk(old)], [`${TEXT}mine`, BINARY]);
    assert.deepEqual(
      [made, shell, `${old}.moved`].filter((name) => t.exists(name)),
      [],
    );
  });
}
