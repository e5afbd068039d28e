// Processor time at rest, and memory after long use, in the extension host and in the window.
import { PROMPT_BOX, sleep } from "../support/index.js";
import type { Bench } from "./bench.js";
import { openFloor, openGangway, type Racer, threadUpdates, timeBurst, timeUpdates } from "./racers.js";
import { texts } from "./texts.js";

const REST_MS = 10_000;

/** Milliseconds of work in each second at rest. */
async function busyness({ page, vscode }: Racer): Promise<{ "extension host": number; window: number }> {
  const browser = await page.context().browser()!.newBrowserCDPSession();
  const used = async (): Promise<[number, number]> => {
    const { processInfo } = await browser.send("SystemInfo.getProcessInfo");
    const { user, system } = await vscode(() => process.cpuUsage());
    return [(user + system) / 1000, processInfo.reduce((sum, { cpuTime }) => sum + cpuTime * 1000, 0)];
  };
  const before = await used();
  await sleep(REST_MS);
  const [host, window] = (await used()).map((after, index) => (after - before[index]!) / (REST_MS / 1000));
  return { "extension host": host!, window: window! };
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
    const samples: Awaited<ReturnType<typeof busyness>>[][] = [];
    while (samples.length < bench.samples) samples.push(await Promise.all([floor, gangway].map(busyness)));
    for (const part of ["extension host", "window"] as const) {
      const median = (racer: number): Promise<number> => bench.median((index) => samples[index]![racer]![part]);
      const baseline = { name: "floor", value: await median(0) };
      const name = `${part} at rest with a long chat`;
      bench.report({ name, value: await median(1), unit: "ms/s", baseline, target: { within: 5 } });
    }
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
