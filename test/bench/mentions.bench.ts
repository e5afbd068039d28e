// `@` in a large workspace, from a key going down to its rows on the screen, beside the same in a tiny workspace.
import { type Chat, type Files, openChat } from "../support/index.js";
import { type Bench, quantile } from "./bench.js";

const WORDS = "user order cart store view model util test form list item page auth data sync task".split(" ");
const TINY = 50;
/** Brisk typing leaves this long between two keys. */
const KEY_MS = 100;

function workspace(count: number, { random }: Bench): Files {
  const word = (): string => WORDS[random(WORDS.length)]!;
  const files: Files = { ".gitignore": "*.log\ndist/\ncoverage/\n" };
  let folder = "";
  for (let index = 0; index < count; index++) {
    if (index % 12 === 0) folder = `packages/${word()}/src/${word()}/${word()}`;
    files[`${folder}/${word()}-${word()}-${index}.ts`] = "";
  }
  return files;
}

/** Runs in the page: resolves at the frame after the answer to `query`, with the time since the last key. */
function watch(query: string): void {
  let pressed = 0;
  addEventListener("keydown", () => (pressed = performance.now()), { capture: true });
  (globalThis as any).answered = new Promise((resolve) => {
    addEventListener("message", ({ data }) => {
      if (data.type !== "mentions" || data.query !== query || data.items.length === 0) return;
      requestAnimationFrame(() => resolve(performance.now() - pressed));
    });
  });
}

async function press(t: Chat, query: string): Promise<number> {
  await t.frame.evaluate(watch, query);
  await t.page.keyboard.type(query.at(-1)!);
  return t.frame.evaluate(() => (globalThis as any).answered);
}

async function measure(count: number, bench: Bench) {
  const files = workspace(count, bench);
  const names = Object.keys(files).slice(1);
  const t = await openChat({ files });
  try {
    await t.input.pressSequentially("@");
    const first = await press(t, "s");
    const keys: number[] = [];
    for (let sample = 0; sample < 2 * bench.samples; sample++) {
      const steps = names[bench.random(names.length)]!.split("/");
      const query = steps.slice(sample % 2 ? -2 : -1).join("/");
      await t.input.fill("");
      await t.input.pressSequentially("@");
      for (let length = 1; length <= query.length; length++) keys.push(await press(t, query.slice(0, length)));
    }
    return { first, median: quantile(keys, 0.5), slow: quantile(keys, 0.95) };
  } finally {
    await t.close();
  }
}

export default async function (bench: Bench): Promise<void> {
  const count = bench.scaled(50_000);
  const tiny = await measure(TINY, bench);
  const large = await measure(count, bench);
  const among = `among ${count.toLocaleString("en-US")} files`;
  const baseline = (value: number) => ({ name: `${TINY} files`, value });
  const target = { under: KEY_MS };
  bench.report({ name: `the first @ ${among}`, value: large.first, baseline: baseline(tiny.first) });
  bench.report({ name: `a key ${among}, median`, value: large.median, baseline: baseline(tiny.median), target });
  bench.report({ name: `a key ${among}, 95th percentile`, value: large.slow, baseline: baseline(tiny.slow), target });
}
