// Gangway and the floor, each in an editor of its own with a turn open, and the clocks that time them.
import { fileURLToPath } from "node:url";
import type { Frame } from "playwright-core";
import {
  type Chat,
  type Editor,
  type Files,
  openChat,
  openEditor,
  PROMPT_BOX,
  scratch,
  sleep,
  WireAgent,
  within,
} from "../support/index.js";
import { medianOf } from "./bench.js";
import { chunks, type Texts } from "./texts.js";

export const FRAME_MS = 1000 / 60;
/** The usual bound for a response that feels immediate. */
export const RESPONSIVE_MS = 100;
export const FLOOR = fileURLToPath(new URL("floor", import.meta.url));
const GIVE_UP_MS = 120_000;

export interface Racer extends Pick<Editor, "page" | "workspace" | "vscode" | "close"> {
  frame: Frame;
  agent: WireAgent;
  /** Starts a turn in an empty chat. */
  fresh(): Promise<void>;
}

/** Lets the start-up of the workbench, or of a chat, leave the processors. */
const settle = (): Promise<void> => sleep(500);

export type Gangway = Racer & Chat;

export async function openGangway(files: Files = {}): Promise<Gangway> {
  const chat = await openChat({ files });
  return Object.assign(chat, {
    async fresh() {
      await chat.newChat();
      await chat.input.fill("");
      await chat.prompt();
      await settle();
    },
  });
}

export async function openFloor(files: Files = {}): Promise<Racer> {
  const root = scratch();
  const agent = new WireAgent(root);
  const editor = await openEditor({ root, files, extension: FLOOR, settings: { "floor.command": agent.command } });
  await editor.execute("floor.chat.focus");
  const frame = await editor.frameWith(PROMPT_BOX);
  const fresh = async (): Promise<void> => {
    await frame.locator(PROMPT_BOX).press("Enter");
    await agent.next("session/prompt");
    await settle();
  };
  return { ...editor, frame, agent, fresh };
}

let markers = 0;

/** Milliseconds from the start of `send` until the frame after its marker is in the page. */
export async function timeToPaint(
  { frame }: Pick<Racer, "frame">,
  send: (marker: string) => unknown,
  marker = `END${++markers}X`,
): Promise<number> {
  await frame.evaluate((marker) => {
    const painted = new Promise((resolve) => {
      const observer = new MutationObserver((records) => {
        const changed = records.flatMap((record) =>
          record.type === "characterData" ? [record.target] : [...record.addedNodes],
        );
        if (!changed.some((node) => node.isConnected && node.textContent?.includes(marker))) return;
        observer.disconnect();
        requestAnimationFrame(() => setTimeout(() => resolve(Date.now())));
      });
      observer.observe(document.body, { subtree: true, childList: true, characterData: true });
    });
    Object.assign(window, { painted });
  }, marker);
  const start = Date.now();
  await send(marker);
  const painted = await within(GIVE_UP_MS, frame.evaluate<number>("window.painted"));
  return painted === "no answer" ? Infinity : painted - start;
}

/** The text is made before the clock starts. */
export function timeBurst(racer: Racer, text: string): Promise<number> {
  const pieces = chunks(text);
  return timeToPaint(racer, (marker) => [...pieces, `\n\n${marker}`].forEach(racer.agent.say));
}

export const chunkLatency = (racer: Racer): Promise<number> =>
  medianOf(15, () => sleep(100).then(() => timeToPaint(racer, (marker) => racer.agent.say(`${marker} `))));

/** Steps of some text and an edit: two entries each. */
export function threadUpdates(text: Texts, workspace: string, steps: number): object[] {
  return Array.from({ length: steps }, (_, index) => {
    const [toolCallId, name] = [`t${index}`, `file${index % 40}.ts`];
    const diff = { type: "diff", path: `${workspace}/src/${name}`, oldText: text.code(8), newText: text.code(10) };
    return [
      { sessionUpdate: "agent_message_chunk", content: { type: "text", text: text.markdown(400) } },
      { sessionUpdate: "tool_call", toolCallId, title: `Edit ${name}`, kind: "edit", status: "in_progress" },
      { sessionUpdate: "tool_call_update", toolCallId, status: "completed", content: [diff] },
    ];
  }).flat();
}

export const timeUpdates = (racer: Racer, updates: object[]): Promise<number> =>
  timeToPaint(racer, (marker) => {
    updates.forEach(racer.agent.update);
    racer.agent.say(`\n\n${marker}`);
  });

export const countNodes = ({ frame }: Racer): Promise<number> =>
  frame.evaluate(() => document.querySelectorAll("*").length);

/** Types into the prompt box until `work` ends. Returns how long each key took from its event to the next frame. */
export async function keystrokesDuring(
  { frame, page }: Pick<Racer, "frame" | "page">,
  work: () => Promise<unknown>,
): Promise<number[]> {
  await frame.locator(PROMPT_BOX).focus();
  await frame.evaluate(() => {
    const delays: number[] = [];
    Object.assign(window, { delays });
    onkeydown = ({ timeStamp }) =>
      requestAnimationFrame(() => setTimeout(() => delays.push(performance.now() - timeStamp)));
  });
  let working = true;
  const type = async (): Promise<void> => {
    while (working) await Promise.all([page.keyboard.press("a"), sleep(60)]);
  };
  await Promise.all([type(), work().finally(() => (working = false))]);
  await sleep(50);
  return frame.evaluate<number[]>("window.delays");
}
