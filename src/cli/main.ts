#!/usr/bin/env node

/** Each module exports `main(args)`, which resolves to the exit code. They load lazily, so that each starts fast. */
const COMMANDS: Record<string, () => Promise<{ main(args: string[]): Promise<number> }>> = {
  serve: () => import("./serve.js"),
  run: () => import("./run.js"),
  check: () => import("./check.js"),
  replay: () => import("./replay.js"),
};

const [name = "", ...args] = process.argv.slice(2);
process.exitCode = (await (await COMMANDS[name]?.())?.main(args)) ?? 2;
