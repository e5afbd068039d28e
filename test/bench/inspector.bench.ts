// The inspector on a long trace and beside a burst, and the workbench's other paths, small and large.
import fs from "node:fs";
import { checkAgent } from "../../src/inspect/check/run.js";
import { findingsOf } from "../../src/inspect/recording.js";
import { formatTrace, parseTrace } from "../../src/inspect/trace.js";
import { sleep } from "../support/index.js";
import { FAULTY, opening, prompt, say, stop, tapped, update, type Line } from "../unit/inspect/support.js";
import { type Bench, timed } from "./bench.js";
import { type Gangway, openGangway, RESPONSIVE_MS, timeBurst } from "./racers.js";
import { chunks, texts } from "./texts.js";

/** No two chunks follow each other, so nothing collapses. */
function conversation(bench: Bench, messages: number): Line[] {
  const words = chunks(texts(bench.random).markdown(20_000));
  const steps = Array.from({ length: messages }, (_, index) =>
    index % 2
      ? say(words[index % words.length]!)
      : update({ sessionUpdate: "tool_call", toolCallId: `t${index}`, title: `Step ${index}` }),
  );
  return [...opening(), prompt(2), ...steps, stop(2)];
}

async function browse(bench: Bench, t: Gangway): Promise<void> {
  const lines = tapped(conversation(bench, bench.scaled(100_000)));
  fs.writeFileSync(t.at("long.jsonl"), formatTrace({ agent: "Long", lines }, {}));
  const rows = `${lines.length.toLocaleString("en")} rows of`;
  const opened = await timed(async () => {
    await t.vscode(
      (vscode, file) => vscode.commands.executeCommand("gangway.openTrace", vscode.Uri.file(file)),
      t.at("long.jsonl"),
    );
    await (await t.frameWith('[aria-label="Connection"]')).getByText(rows).waitFor({ timeout: 120_000 });
  });
  bench.report({ name: `open and check ${lines.length} messages`, value: opened });

  const frame = await t.frameWith('[aria-label="Connection"]');
  const longestFrame = async (work: () => Promise<unknown>): Promise<number> => {
    await frame.evaluate(() => {
      const watch = { longest: 0, on: true };
      Object.assign(window, { watch });
      const tick = (last: number) =>
        watch.on && requestAnimationFrame((now) => ((watch.longest = Math.max(watch.longest, now - last)), tick(now)));
      requestAnimationFrame(tick);
    });
    await work();
    return frame.evaluate<number>("(window.watch.on = false, window.watch.longest)");
  };
  const scroll = () =>
    frame.getByRole("listbox").evaluate(async (list) => {
      for (let step = 0; step < 120; step++) {
        list.scrollTop = step < 60 ? (list.scrollHeight * step) / 60 : list.scrollTop - 200;
        await new Promise(requestAnimationFrame);
      }
    });
  const filter = async () => {
    await frame.getByLabel("Search").pressSequentially('"toolCallId":"t2"', { delay: 60 });
    await frame.getByText("1 row of").waitFor();
    await frame.getByLabel("Search").fill("");
    await frame.getByText(rows).waitFor();
  };
  for (const [name, work] of Object.entries({ scrolling: scroll, filtering: filter })) {
    const value = await bench.median(() => longestFrame(work));
    bench.report({ name: `longest frame while ${name}`, value, target: { under: RESPONSIVE_MS } });
  }
  await t.execute("workbench.action.closeAllEditors");
}

async function besideBurst(bench: Bench, t: Gangway): Promise<void> {
  const burst = async (inspected: boolean): Promise<number> => {
    await t.fresh();
    if (inspected) {
      await t.execute("gangway.openInspector");
      await (await t.frameWith('[aria-label="Connection"]')).getByText("session/prompt").waitFor();
      await sleep(500);
    }
    const ms = await timeBurst(t, texts(bench.random).markdown(bench.scaled(100_000)));
    await t.execute("workbench.action.closeAllEditors");
    return ms;
  };
  await burst(false);
  const baseline = { name: "closed", value: await bench.median(() => burst(false)) };
  bench.report({
    name: "burst with the inspector open",
    value: await bench.median(() => burst(true)),
    baseline,
    target: { ratio: 1.5 },
  });
}

async function withoutEditor(bench: Bench): Promise<void> {
  const [small, large] = [10_000, 100_000].map((count) => tapped(conversation(bench, bench.scaled(count))));
  const exported = (lines = small!) => formatTrace({ agent: "a", lines }, { inherited: process.env });
  const paths = {
    "check the messages": findingsOf,
    "export and read back": (lines = small!) => parseTrace(exported(lines), "a"),
  };
  for (const [name, work] of Object.entries(paths)) {
    work(small!);
    const baseline = { name: "at 1×", value: await bench.median(() => timed(() => work(small!))) };
    bench.report({
      name: `${name} at 10×`,
      value: await bench.median(() => timed(() => work(large!))),
      baseline,
      target: { ratio: 12 },
    });
  }
  const redact = (size: number) => {
    const text = ["a", "token", "-", "a@", "://", "eyJ", "sk-", "KEY", "a."].map((piece) =>
      piece.repeat(size / piece.length),
    );
    return bench.median(() => timed(() => exported(tapped(text.map((piece) => say(piece))))));
  };
  const baseline = { name: "at 1×", value: await redact(bench.scaled(100_000)) };
  bench.report({
    name: "redact repetitive text at 10×",
    value: await redact(bench.scaled(1_000_000)),
    baseline,
    target: { ratio: 12 },
  });
  const check = () => checkAgent({ command: process.execPath, args: [FAULTY, "none"], isolated: true });
  bench.report({ name: "gangway check of an instant agent", value: await bench.median(() => timed(check)) });
}

export default async function (bench: Bench): Promise<void> {
  if (bench.wants("traces")) await withoutEditor(bench);
  if (!bench.wants("browse") && !bench.wants("inspected")) return;
  const t = await openGangway();
  if (bench.wants("inspected")) await besideBurst(bench, t);
  if (bench.wants("browse")) await browse(bench, t);
  await t.close();
}
