import assert from "node:assert/strict";
import { spawnSync } from "node:child_process";
import fs from "node:fs";
import path from "node:path";
import { describe, it } from "node:test";
import { scratch } from "../../support/scratch.js";

const LOADER = new URL("../../../src/cli/warm-bundle.ts", import.meta.url).href;
const SUMS = Array.from({ length: 2000 }, (_, index) => `(a) => a + ${index}`).join();
const bundleSaying = (word: string) =>
  `exports.word = () => require("node:path").basename("/${word}"); exports.sum = () => [${SUMS}].reduce((a, add) => add(a), 0);`;

function setUp() {
  const root = scratch({ "bundle.cjs": bundleSaying("één") });
  const [bundle, cache] = [path.join(root, "bundle.cjs"), path.join(root, "cache")];
  const call = (name: string) => {
    const script = `import { requireWarm } from "${LOADER}"; console.log(requireWarm(...process.argv.slice(1)).${name}());`;
    const args = ["--import", "tsx", "--input-type=module", "--eval", script, bundle, cache];
    const { status, stdout, stderr } = spawnSync(process.execPath, args, { encoding: "utf8" });
    assert.deepEqual([status, stderr], [0, ""]);
    return stdout.trim();
  };
  const file = () => path.join(cache, fs.readdirSync(cache)[0]!);
  return { bundle, cache, call, file };
}

describe("the bundled agent's code cache", () => {
  it("grows with the functions that have run, and is otherwise left alone", () => {
    const { call, file } = setUp();
    assert.equal(call("word"), "één");
    const first = fs.statSync(file());
    assert.equal(call("word"), "één");
    assert.equal(fs.statSync(file()).ino, first.ino);
    assert.equal(call("sum"), "1999000");
    const grown = fs.statSync(file());
    assert.ok(grown.size > first.size + 100_000, `${first.size} to ${grown.size}`);
    assert.equal(call("word"), "één");
    assert.equal(fs.statSync(file()).ino, grown.ino);
  });

  it("never runs the code of another build of the same length", () => {
    const { bundle, cache, call } = setUp();
    call("word");
    fs.writeFileSync(bundle, bundleSaying("wéé"));
    assert.equal(call("word"), "wéé");
    assert.equal(fs.readdirSync(cache).length, 1);
  });

  it("replaces a damaged cache", () => {
    const { call, file } = setUp();
    call("word");
    const whole = fs.readFileSync(file());
    for (const damaged of [Buffer.alloc(0), whole.subarray(0, 200), Buffer.from(whole).fill(0, 100)]) {
      fs.writeFileSync(file(), damaged);
      assert.equal(call("word"), "één");
      assert.notDeepEqual(fs.readFileSync(file()), damaged);
    }
  });

  it("runs where it cannot be written", () => {
    const { cache, call } = setUp();
    fs.writeFileSync(cache, "a file");
    assert.equal(call("word"), "één");
    assert.equal(fs.readFileSync(cache, "utf8"), "a file");
  });
});
