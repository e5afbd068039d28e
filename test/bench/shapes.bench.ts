// Awkward content, each kind at a tenth of its size and whole, while someone types.
import { type Bench, quantile } from "./bench.js";
import {
  keystrokesDuring,
  openGangway,
  type Racer,
  RESPONSIVE_MS,
  timeBurst,
  timeToPaint,
  timeUpdates,
} from "./racers.js";
import { repeatTo, type Texts, texts } from "./texts.js";

/** Makes its input, and returns the timed part. */
type Shape = (racer: Racer, text: Texts, size: (count: number) => number) => () => Promise<number>;

const said = (racer: Racer, text: string) => () => timeBurst(racer, text);
const toolCall = (kind: string, content: object): object => ({
  sessionUpdate: "tool_call",
  toolCallId: "big",
  title: "A large result",
  status: "completed",
  kind,
  content: [content],
});

const SHAPES: Record<string, [title: string, Shape]> = {
  paragraph: [
    "one 200 KB paragraph",
    (racer, text, size) =>
      said(
        racer,
        repeatTo(size(200_000), () => `${text.words(10)} `),
      ),
  ],
  table: ["a 2,000-row table", (racer, text, size) => said(racer, text.table(size(2000)))],
  list: ["a 2,000-item list", (racer, text, size) => said(racer, text.list(size(2000)))],
  cjk: ["100,000 CJK characters", (racer, text, size) => said(racer, text.cjk(size(100_000)))],
  output: [
    "5 MB of tool output",
    (racer, text, size) => {
      const content = { type: "text", text: repeatTo(size(5_000_000), () => `${text.code(10)}\n`) };
      return () => timeUpdates(racer, [toolCall("execute", { type: "content", content })]);
    },
  ],
  diff: [
    "a 20,000-line diff",
    (racer, text, size) => {
      const diff = {
        type: "diff",
        path: `${racer.workspace}/big.ts`,
        oldText: text.code(size(20_000)),
        newText: text.code(size(20_000)),
      };
      return () => timeUpdates(racer, [toolCall("edit", diff)]);
    },
  ],
  terminal: [
    "100 MB from a terminal",
    (racer, text, size) => () =>
      timeToPaint(racer, async (marker) => {
        const command = `yes '${text.code(1)}' | head -c ${size(100_000_000)}`;
        const { result: terminal } = await racer.agent.request("terminal/create", { command });
        racer.agent.update(toolCall("execute", { type: "terminal", ...terminal }));
        await racer.agent.request("terminal/wait_for_exit", terminal);
        await racer.agent.request("terminal/release", terminal);
        racer.agent.say(marker);
      }),
  ],
};

export default async function (bench: Bench): Promise<void> {
  const gangway = await openGangway();
  const text = texts(bench.random);
  for (const [, [name, shape]] of Object.entries(SHAPES).filter(([part]) => bench.wants(part))) {
    const slowestKeys: number[] = [];
    const time = (factor: number): Promise<number> =>
      bench.median(async () => {
        await gangway.fresh();
        const run = shape(gangway, text, (count) => bench.scaled(count * factor));
        let ms = NaN;
        const keys = await keystrokesDuring(gangway, async () => (ms = await run()));
        if (factor === 1) slowestKeys.push(quantile(keys, 1));
        return ms;
      });
    const baseline = { name: "a tenth", value: await time(0.1) };
    bench.report({ name, value: await time(1), baseline, target: { ratio: 12 } });
    bench.report({
      name: `slowest key during ${name}`,
      value: quantile(slowestKeys, 0.5),
      target: { under: RESPONSIVE_MS },
    });
  }
  await gangway.close();
}
