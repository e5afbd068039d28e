// The npm package, as `npm install` makes it from a tarball and from a git URL. Everything happens in scratch folders.
import assert from "node:assert/strict";
import { execFile } from "node:child_process";
import fs from "node:fs";
import path from "node:path";
import { before, test } from "node:test";
import { pathToFileURL } from "node:url";
import { promisify } from "node:util";
import { openChat, REPOSITORY, scratch, WireAgent } from "../support/index.js";

const QUIET = ["--prefer-offline", "--no-audit", "--no-fund", "--loglevel=error"];
/** `npm run` leaves variables that would point a nested npm at the checkout. */
const env = Object.fromEntries(
  Object.entries(process.env).filter(
    ([name]) => !/^(npm_(config_local_prefix|package|lifecycle)|GIT_|NODE_TEST)/.test(name),
  ),
);
const run = async (cwd: string, command: string, ...args: string[]) =>
  (
    await promisify(execFile)(command, args, { cwd, env }).catch((error) =>
      assert.fail(`${error.message}\n${error.stdout}`),
    )
  ).stdout;

const source = scratch();
before(async () => {
  const listed = await run(REPOSITORY, "git", "ls-files", "-z", "--cached", "--others", "--exclude-standard");
  for (const name of listed.split("\0")) {
    if (name && fs.existsSync(path.join(REPOSITORY, name)))
      fs.cpSync(path.join(REPOSITORY, name), path.join(source, name));
  }
  await run(source, "git", "init", "-q");
  await run(source, "git", "add", "-A");
  await run(
    source,
    "git",
    "-c",
    "user.name=Test",
    "-c",
    "user.email=test@example.com",
    "commit",
    "-qm",
    "Copy",
    "--no-gpg-sign",
  );
});

const SPECS = {
  async "npm pack"() {
    fs.symlinkSync(path.join(REPOSITORY, "node_modules"), path.join(source, "node_modules"), "junction");
    const destination = scratch();
    await run(source, "npm", "pack", "--pack-destination", destination, ...QUIET);
    return path.join(destination, fs.readdirSync(destination)[0]!);
  },
  "a git URL": async () => `git+${pathToFileURL(source).href}`,
};

const USE_CLIENT = `import { promptAgent, type TurnResult } from "gangway/client";
const result: TurnResult = await promptAgent("go", { agent: { command: process.argv[2]! } });
console.log(result.text);
// @ts-expect-error The types are real ones.
export const wrong: number = result.text;`;
const USE_ADK = `import { AcpAgentTool, serve } from "gangway/adk";
console.log(typeof serve, new AcpAgentTool({ name: "coder", description: "", agent: "gangway" }).name);
// @ts-expect-error The types are real ones.
export const wrong = () => serve({ agent: 1 });`;

for (const [way, spec] of Object.entries(SPECS)) {
  test(`an install from ${way} has the command, both libraries with their types, and the extension`, async (t) => {
    const folder = scratch({ "package.json": "{}", "client.mts": USE_CLIENT, "adk.mts": USE_ADK });
    await run(folder, "npm", "install", await spec(), ...QUIET);
    const modules = path.join(folder, "node_modules");
    const installed = path.join(modules, "gangway");
    const top = fs.readdirSync(installed);
    for (const name of ["src", "test", "scripts", "gangway.vsix"]) assert.ok(!top.includes(name), name);
    assert.match(
      fs.readFileSync(path.join(installed, "dist/THIRD-PARTY-NOTICES.txt"), "utf8"),
      /^cross-spawn [^]*Permission is hereby granted/m,
    );
    assert.ok(!fs.existsSync(path.join(modules, "@google/adk")), "ADK is optional");

    const agent = new WireAgent(folder, {
      "session/prompt": (_, agent) => (agent.say("It works."), { stopReason: "end_turn" }),
    });
    t.after(agent.close);
    const gangway = path.join(modules, ".bin/gangway");
    assert.equal(await run(folder, gangway, "run", "go", "--", agent.command), "It works.\n");
    // The bundled agent starts, with ADK inside it, and gets as far as missing its model.
    const bare = { cwd: folder, env: { PATH: env.PATH, HOME: folder } };
    await assert.rejects(promisify(execFile)(gangway, ["run", "go"], bare), { stderr: /GANGWAY_MODEL/ });

    const link = (name: string) =>
      fs.symlinkSync(path.join(REPOSITORY, "node_modules", name), path.join(modules, name), "junction");
    const compile = (...more: string[]) =>
      run(
        folder,
        path.join(REPOSITORY, "node_modules/.bin/tsc"),
        "--strict",
        "--module",
        "nodenext",
        "--types",
        "node",
        ...more,
      );
    link("@types");
    await compile("client.mts");
    assert.equal(await run(folder, process.execPath, "client.mjs", agent.command), "It works.\n");
    link("@google");
    await compile("--skipLibCheck", "adk.mts");
    assert.equal(await run(folder, process.execPath, "adk.mjs"), "function coder\n");

    const chat = await openChat({ extension: installed });
    t.after(chat.close);
    await chat.prompt();
    chat.agent.say("From the package.");
    await chat.shows("From the package.");
  });
}
