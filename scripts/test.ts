// usage: npm run test:only -- [--name PATTERN] [FILE or FOLDER]...
import { existsSync, readdirSync, readFileSync, statSync } from "node:fs";
import path from "node:path";
import { pipeline } from "node:stream/promises";
import { run } from "node:test";
import { spec, type TestEvent } from "node:test/reporters";
import { parseArgs } from "node:util";
import { AGENTS, installAgent } from "../test/support/agent-packages.js";
import { findEditor } from "./editor/find.js";
import { loopbackNode } from "./editor/loopback.js";
import { packageIfStale } from "./editor/vsix.js";

const MINUTE = 60_000;
const SUITES = ["test/unit", "test/view", "test/editor", "test/agents", "test/faults"];
const TOTAL = /^(tests|suites|pass|fail|cancelled|skipped|todo|duration_ms) ([\d.]+)$/;

function testFiles(target: string): string[] {
  if (!statSync(target).isDirectory()) return [path.relative(".", target)];
  const names = readdirSync(target, { recursive: true, encoding: "utf8" }).filter((name) => /\.test\.tsx?$/.test(name));
  return names.sort().map((name) => path.relative(".", path.join(target, name)));
}

const { values, positionals } = parseArgs({ allowPositionals: true, options: { name: { type: "string" } } });
const files = (positionals.length ? positionals : SUITES.filter(existsSync)).flatMap(testFiles);
const light = files.filter((file) => /^test.(unit|view)/.test(file));
const withAgents = files.filter((file) => /^test.agents/.test(file));
const heavy = files.filter((file) => !light.includes(file) && !withAgents.includes(file));

/** Real agents get loopback as their only network where the machine allows it, so they are installed first. */
async function prepareAgents(): Promise<void> {
  for (const id of AGENTS) if (id !== "gangway") await installAgent(id);
  // `run` starts each file with `process.execPath`, and has no option for another program.
  process.execPath = loopbackNode();
}

/** The events of all stages as one run, so that the report closes with one summary. */
async function* runStages(): AsyncGenerator<TestEvent> {
  const totals = new Map<string, number>();
  const stages = [
    { files: light, concurrency: 2, timeout: 5 * MINUTE },
    { files: heavy, concurrency: 1, timeout: 15 * MINUTE },
    { files: withAgents, concurrency: 1, timeout: 15 * MINUTE },
  ];
  for (const stage of stages.filter(({ files }) => files.length)) {
    if (stage.files === withAgents) await prepareAgents();
    for await (const event of run({ ...stage, testNamePatterns: values.name }) as AsyncIterable<TestEvent>) {
      if (event.type === "test:fail") process.exitCode = 1;
      const [, name, count] = (event.type === "test:diagnostic" && TOTAL.exec(event.data.message)) || [];
      if (name) totals.set(name, (totals.get(name) ?? 0) + Number(count));
      else yield event;
    }
  }
  for (const [name, count] of totals) {
    yield { type: "test:diagnostic", data: { nesting: 0, message: `${name} ${Math.round(count)}` } } as TestEvent;
  }
}

const mention = (pattern: RegExp): boolean => files.some((file) => pattern.test(readFileSync(file, "utf8")));
const library = !positionals.length || mention(/dist\/(client|adk|types)|gangway\/(client|adk)|examples/);
if (library || files.some((file) => !/^test.unit/.test(file)) || mention(/\bdist\b|vsix|\bCLI\b/i)) {
  await packageIfStale({ library });
}
if (light.length < files.length) await findEditor();

// Each file's process inherits this. As an option of `run` it would end this process after the first stage.
process.execArgv.push("--test-force-exit");
await pipeline(runStages(), new spec(), process.stdout, { end: false });
