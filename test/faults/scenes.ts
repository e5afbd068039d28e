// What the agent and the user are doing when a kill lands.
import assert from "node:assert/strict";
import fs from "node:fs";
import { type Chat, type Message, sleep, writeFiles } from "../support/index.js";

/** Large enough that writing, snapshotting and undoing them takes long enough to be hit. */
export const FILES = Array.from({ length: 12 }, (_, index) => `src/file${index}.txt`);
const FILLER = "a line that is here to take up room\n".repeat(4000);

export const content = (author: string): string => `written by ${author}\n${FILLER}the last line\n`;

export interface Stage {
  t: Chat;
  /** What the agent turns each file into. */
  edited: string;
  /** Aborts when the kill has landed. */
  signal: AbortSignal;
  /** Sends the run's prompt, and resolves when the agent has it. */
  prompt: () => Promise<Message>;
  /** Each must be answered if the agent survives. */
  requests: Promise<unknown>[];
}

export interface Scene {
  /** The kill lands this many milliseconds, at most, after `begin` has resolved. */
  window: number;
  begin(stage: Stage): Promise<void>;
}

/** Goes on beside the kill, and may be cut short by it. */
const meanwhile = (work: () => Promise<unknown>): void => void work().catch(() => {});

export const SCENES = {
  turn: {
    window: 400,
    async begin({ t, prompt, signal }) {
      await prompt();
      await t.agent.request("terminal/create", { command: "sleep 600 & sleep 601" });
      meanwhile(async () => {
        for (let step = 0; !signal.aborted; step++, await sleep(5)) {
          t.agent.say(`Step **${step}** of the answer. `);
          if (step % 10 === 0) t.agent.update({ sessionUpdate: "tool_call", toolCallId: `step${step}`, title: "Work" });
        }
      });
    },
  },

  approval: {
    window: 700,
    async begin({ t, prompt, requests }) {
      await prompt();
      const diff = { type: "diff", path: t.at(FILES[0]!), oldText: "the last line", newText: "a proposal" };
      requests.push(t.ask({ title: "Edit", kind: "edit", content: [diff] }));
    },
  },

  write: {
    window: 250,
    async begin({ t, prompt, edited, signal, requests }) {
      await prompt();
      meanwhile(async () => {
        for (const path of FILES.map(t.at)) {
          for (const [method, more] of [
            ["fs/read_text_file", {}],
            ["fs/write_text_file", { content: edited }],
          ] as const) {
            if (signal.aborted) return;
            requests.push(t.agent.request(method, { path, ...more }));
            await requests.at(-1);
          }
        }
      });
    },
  },

  /** The snapshot that follows a turn whose edits went straight to the disk. */
  snapshot: {
    window: 150,
    async begin({ t, prompt, edited }) {
      const turn = await prompt();
      editOnDisk(t, edited);
      t.agent.reply(turn, { stopReason: "end_turn" });
    },
  },

  undo: {
    window: 200,
    async begin({ t, prompt, edited }) {
      await prompt();
      editOnDisk(t, edited);
      await t.endTurn();
      await t.shows(new RegExp(`${FILES.length} files`));
      await t.press("Undo All");
    },
  },
} satisfies Record<string, Scene>;

function editOnDisk(t: Chat, edited: string): void {
  t.agent.update({
    sessionUpdate: "tool_call",
    toolCallId: "sh",
    title: "./rewrite.sh",
    kind: "execute",
    status: "in_progress",
  });
  writeFiles(t.workspace, Object.fromEntries(FILES.map((name) => [name, edited])));
  t.agent.update({ sessionUpdate: "tool_call_update", toolCallId: "sh", status: "completed" });
}

/** Every file is one of `versions`, whole. */
export function assertWhole(t: Chat, versions: string[]): void {
  for (const name of FILES)
    assert.ok(
      versions.includes(t.disk(name).toString()),
      `${name} begins with "${t.disk(name).toString().slice(0, 40)}", and is no expected version`,
    );
}

export const strayFiles = (t: Chat): string[] =>
  fs.readdirSync(t.at("src")).filter((name) => !FILES.includes(`src/${name}`));
