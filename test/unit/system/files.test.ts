import assert from "node:assert/strict";
import { execFileSync, spawn } from "node:child_process";
import { once } from "node:events";
import fs from "node:fs";
import path from "node:path";
import { test } from "node:test";
import { readBytes, writeBytes } from "../../../src/system/files.js";
import { scratch } from "../../support/scratch.js";
import { sleep } from "../../support/wait.js";

const withWriteBytes = (source: string) => [
  "--import=tsx",
  "--input-type=module",
  "-e",
  `import { writeBytes } from "./src/system/files.ts"; ${source}`,
];

test("a write keeps the mode, symbolic links and hard links", async () => {
  const root = scratch({ "run.sh": "old", "target.txt": "old", "first.txt": "a long old text" });
  const at = (name: string) => path.join(root, name);
  fs.chmodSync(at("run.sh"), 0o750);
  fs.symlinkSync("target.txt", at("link.txt"));
  fs.symlinkSync("later.txt", at("dangling.txt"));
  fs.linkSync(at("first.txt"), at("second.txt"));
  for (const name of ["run.sh", "link.txt", "dangling.txt", "first.txt"])
    await writeBytes(at(name), Buffer.from("new"));

  assert.equal(fs.statSync(at("run.sh")).mode & 0o777, 0o750);
  for (const name of ["link.txt", "dangling.txt"]) assert.ok(fs.lstatSync(at(name)).isSymbolicLink());
  assert.deepEqual(
    fs.readdirSync(root).map((name) => fs.readFileSync(at(name), "utf8")),
    Array(7).fill("new"),
  );
  await assert.rejects(writeBytes(at("run.sh/inside"), Buffer.of()), /a part of its path is a file/);
});

test("a read that meets a rewrite in place gives the whole new text", async (t) => {
  const file = path.join(scratch({ file: "hello\nnot saved\n" }), "file");
  const longer = Buffer.from("hello, everyone\nnot saved\n");
  const handle = await fs.promises.open(file);
  await handle.close();
  // The rewrite lands between Node's look at the size and its read.
  t.mock.method(Object.getPrototypeOf(handle), "readFile").mock.mockImplementationOnce(async () => {
    const { size } = fs.statSync(file);
    fs.writeFileSync(file, longer);
    return longer.subarray(0, size);
  });
  assert.deepEqual(await readBytes(file), longer);
});

test("a write that runs out of room leaves the file as it was", () => {
  const root = scratch({ "plain.txt": "old", "linked.txt": "old" });
  fs.linkSync(path.join(root, "linked.txt"), path.join(root, "twin.txt"));
  const source = `for (const name of ["plain.txt", "linked.txt", "new.txt"]) {
    await writeBytes(${JSON.stringify(root)} + "/" + name, Buffer.alloc(8e6)).catch((error) => console.log(error.message));
  }`;
  const output = execFileSync("sh", [
    "-c",
    'ulimit -f 4096; exec "$@"',
    "sh",
    process.execPath,
    ...withWriteBytes(source),
  ]);
  assert.equal(String(output).match(/was not written/g)?.length, 3);
  assert.deepEqual(
    fs.readdirSync(root).map((name) => fs.readFileSync(path.join(root, name), "utf8")),
    ["old", "old", "old"],
  );
});

test("a file is whole at every moment of a write, and after a kill", async () => {
  const versions = [Buffer.alloc(2e6, "a"), Buffer.alloc(3e6, "b")];
  const file = path.join(scratch({ file: versions[0]! }), "file");
  const source = `for (let i = 1; ; i++) {
    await writeBytes(${JSON.stringify(file)}, i % 2 ? Buffer.alloc(3e6, "b") : Buffer.alloc(2e6, "a"));
    if (i === 1) console.log("writing");
  }`;
  const writer = spawn(process.execPath, withWriteBytes(source));
  const isWhole = (bytes = fs.readFileSync(file)) => versions.some((version) => version.equals(bytes));
  try {
    await once(writer.stdout, "data");
    for (let look = 0; look < 50; look++, await sleep(3)) assert.ok(isWhole());
  } finally {
    writer.kill("SIGKILL");
  }
  await once(writer, "exit");
  assert.ok(isWhole());
});
