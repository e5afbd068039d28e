// Processor time at rest, and memory after long use, in the extension host and in the window.
import { PROMPT_BOX, sleep } from "../support/index.js";
import type { Bench } from "./bench.js";
import { openFloor, openGangway, type Racer, threadUpdates, timeBurst, timeUpdates } from "./racers.js";
import { texts } from "./texts.js";

const REST_MS = 3000;

/** Milliseconds of work in each second at rest. */
async function busyness({ page, vscode }: Racer): Promise<number> {
  const browser = await page.context().browser()!.newBrowserCDPSession();
  const used = async (): Promise<number> => {
    const { processInfo } = await browser.send("SystemInfo.getProcessInfo");
    const { user, system } = await vscode(() => process.cpuUsage());
    return processInfo.reduce((sum, { cpuTime }) => sum + cpuTime * 1000, (user + system) / 1000);
  };
  const before = await used();
  await sleep(REST_MS);
  return ((await used()) - before) / (REST_MS / 1000);
}

/** Megabytes that survive a collection. */
async function heaps({ page, vscode }: Racer): Promise<Record<string, number>> {
  const host = await vscode(() => {
    require("node:v8").setFlagsFromString("--expose-gc");
    require("node:vm").runInNewContext("gc")();
    return process.memoryUsage().heapUsed;
  });
  const session = await page.context().newCDPSession(page);
  await session.send("HeapProfiler.collectGarbage");
  const { usedSize } = await session.send("Runtime.getHeapUsage");
  return { "extension host": host / 1e6, window: usedSize / 1e6 };
}

export default async function (bench: Bench): Promise<void> {
  const text = texts(bench.random);
  const gangway = await openGangway();

  if (bench.wants("processor")) {
    const floor = await openFloor();
    for (const racer of [floor, gangway]) {
      await racer.fresh();
      await timeUpdates(racer, threadUpdates(text, racer.workspace, bench.scaled(1000)));
    }
    await gangway.endTurn();
    // A blinking caret is the browser's work, and costly without a GPU.
    for (const { frame } of [floor, gangway]) await frame.locator(PROMPT_BOX).blur();
    // V8 compacts each heap some time after its last work.
    await sleep(30_000);
    const baseline = { name: "floor", value: await bench.median(() => busyness(floor)) };
    const value = await bench.median(() => busyness(gangway));
    bench.report({ name: "processor at rest with a long chat", value, unit: "ms/s", baseline, target: { within: 10 } });
    await floor.close();
  }

  const growth = async (what: string, count: number, repeat: () => Promise<unknown>): Promise<void> => {
    for (let index = 0; index < Math.ceil(count / 10); index++) await repeat();
    const before = await heaps(gangway);
    for (let index = 0; index < count; index++) await repeat();
    for (const [heap, value] of Object.entries(await heaps(gangway))) {
      const baseline = { name: "before", value: before[heap] ?? NaN };
      bench.report({ name: `${heap} after ${count} ${what}`, value, unit: "MB", baseline, target: { ratio: 1.1 } });
    }
  };
  if (bench.wants("memory")) {
    await gangway.fresh();
    await growth("turns", bench.scaled(200), async () => {
      await timeBurst(gangway, text.markdown(1000));
      await gangway.endTurn();
      await gangway.prompt();
    });
    await growth("closed chats", bench.scaled(50), async () => {
      await timeUpdates(gangway, threadUpdates(text, gangway.workspace, 100));
      await gangway.fresh();
    });
  }
  await gangway.close();
}
