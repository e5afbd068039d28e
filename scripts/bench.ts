// usage: npm run bench -- [--only SUITE,SUITE/PART] [--samples N] [--scale N] [--seed N]
import { readdirSync } from "node:fs";
import { parseArgs } from "node:util";
import { type Bench, medianOf, type Row } from "../test/bench/bench.js";
import { seeded } from "../test/support/random.js";
import { packageIfStale } from "./editor/vsix.js";

const FOLDER = new URL("../test/bench/", import.meta.url);
const SUFFIX = ".bench.ts";

const { values } = parseArgs({
  options: {
    only: { type: "string" },
    samples: { type: "string", default: "3" },
    scale: { type: "string", default: "1" },
    seed: { type: "string", default: String(Date.now() % 100_000) },
  },
});
const [samples, scale, seed] = [Number(values.samples), Number(values.scale), Number(values.seed)];
if (!(samples >= 1 && scale > 0 && Number.isInteger(seed))) {
  throw new Error("--samples must be at least 1, --scale above 0 and --seed a whole number.");
}
const suites = readdirSync(FOLDER).flatMap((file) => (file.endsWith(SUFFIX) ? [file.slice(0, -SUFFIX.length)] : []));
const only = values.only?.split(",") ?? suites;
const chosen = new Set(only.map((name) => name.split("/")[0] ?? ""));
const unknown = [...chosen].find((name) => !suites.includes(name));
if (unknown) throw new Error(`There is no suite "${unknown}". Choose among ${suites.join(", ")}.`);

const figure = (value: number): string => value.toLocaleString("en-US", { maximumSignificantDigits: 3 });

function verdict({ value, unit = "ms", baseline, target }: Row): [target: string, met: boolean] | undefined {
  const base = baseline?.value ?? NaN;
  if (!target) return undefined;
  if ("ratio" in target) return [`≤ ${figure(target.ratio)}×`, value <= base * target.ratio];
  if ("within" in target) return [`≤ +${figure(target.within)} ${unit}`, value <= base + target.within];
  return [`< ${figure(target.under)} ${unit}`, value < target.under];
}

function line(suite: string, row: Row): string {
  const { name, value, unit = "ms", baseline } = row;
  const [target, met] = verdict(row) ?? [];
  const against = baseline && `${figure(baseline.value)} ${unit} (${baseline.name})`;
  const ratio = baseline?.value ? `${figure(value / baseline.value)}×` : "";
  const cells = [
    `${suite}: ${name}`,
    `${figure(value)} ${unit}`,
    against,
    ratio,
    target,
    target && (met ? "yes" : "NO"),
  ];
  return `| ${cells.join(" | ")} |`;
}

await packageIfStale({ library: true });
console.log(`Medians of ${samples}, scale ${scale}, seed ${seed}\n`);
console.log("| What | Figure | Baseline | Ratio | Target | Met |\n|---|---|---|---|---|---|");
let failed = false;
for (const suite of chosen) {
  const bench: Bench = {
    samples,
    scale,
    seed,
    random: seeded(seed),
    scaled: (count) => Math.max(1, Math.round(count * scale)),
    wants: (part) => only.includes(suite) || only.includes(`${suite}/${part}`),
    median: (sample) => medianOf(samples, sample),
    report: (row) => console.log(line(suite, row)),
  };
  try {
    const { default: run } = await import(new URL(suite + SUFFIX, FOLDER).href);
    await run(bench);
  } catch (error) {
    failed = true;
    console.error(`The suite "${suite}" failed:`, error);
  }
}
process.exit(failed ? 1 : 0);
