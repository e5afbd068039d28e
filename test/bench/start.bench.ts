// What Gangway costs before it is used, and the wait until one can type.
import fs from "node:fs";
import { type Editor, openEditor, PROMPT_BOX, scratch, sleep, VSIX, WireAgent } from "../support/index.js";
import { type Bench, timed } from "./bench.js";
import { FLOOR } from "./racers.js";

const CLIENTS = {
  floor: { extension: FLOOR, id: "gangway-tests.floor", open: "floor.chat.focus" },
  gangway: { extension: VSIX, id: "gangway.gangway", open: "gangway.openChat" },
};

/** Asks far more often than `frameWith`, which would round the figure. */
async function untilPromptBox({ page }: Editor): Promise<void> {
  for (const end = Date.now() + 60_000; Date.now() < end; await sleep(10)) {
    const inner = page.frames().filter((frame) => frame.parentFrame()?.parentFrame());
    for (const frame of inner)
      if (await frame.evaluate((box) => !!document.querySelector(box), PROMPT_BOX).catch(() => false)) return;
  }
  throw new Error("The prompt box never appeared.");
}

async function measure(bench: Bench, { extension, id, open }: (typeof CLIENTS)["floor"]) {
  const root = scratch();
  const { command } = new WireAgent(root);
  const settings = {
    "floor.command": command,
    "gangway.agents": { wire: { command } },
    "gangway.defaultAgent": "wire",
  };
  const editor = await openEditor({ root, extension, settings });
  let loaded = 0;
  const inNewWindow = async (sample: () => Promise<number>): Promise<number> => {
    await editor.execute("workbench.action.closeAuxiliaryBar");
    await editor.reload();
    await sleep(1500);
    loaded += Number(await editor.vscode((vscode, id) => vscode.extensions.getExtension(id)?.isActive, id));
    return sample();
  };
  const activate = (): Promise<number> =>
    editor.vscode(async (vscode, id) => {
      const start = performance.now();
      await vscode.extensions.getExtension(id)?.activate();
      return performance.now() - start;
    }, id);
  const activation = await bench.median(() => inNewWindow(activate));
  const openChat = async (): Promise<number> => {
    const ms = await timed(() => editor.start(open).then(() => untilPromptBox(editor)));
    // The box comes before the command's end, which would reopen the panel that the next sample has closed.
    await editor.execute(open);
    return ms;
  };
  const opening = await bench.median(() => inNewWindow(openChat));
  await editor.close();
  return { activation, opening, loaded };
}

export default async function (bench: Bench): Promise<void> {
  const [floor, gangway] = [await measure(bench, CLIENTS.floor), await measure(bench, CLIENTS.gangway)];
  for (const [name, figure] of [
    ["activation", "activation"],
    ["Open Chat until one can type", "opening"],
  ] as const) {
    bench.report({
      name,
      value: gangway[figure],
      baseline: { name: "floor", value: floor[figure] },
      target: { ratio: 2 },
    });
  }
  bench.report({ name: "loaded before use", value: gangway.loaded, unit: "windows", target: { under: 1 } });
  bench.report({ name: "VSIX", value: fs.statSync(VSIX).size / 1e6, unit: "MB", target: { under: 5 } });
}
