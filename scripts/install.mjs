// Runs before anything is installed, so it is plain JavaScript with no dependencies.
import { execSync } from "node:child_process";
import { existsSync, readFileSync } from "node:fs";

const read = (file) => JSON.parse(readFileSync(file, "utf8"));
const { packages } = read("package-lock.json");
const isCurrent = (name) =>
  existsSync(`node_modules/${name}/package.json`) &&
  read(`node_modules/${name}/package.json`).version === packages[`node_modules/${name}`].version;

if (!Object.keys({ ...packages[""].dependencies, ...packages[""].devDependencies }).every(isCurrent)) {
  execSync("npm ci --ignore-scripts --no-audit --no-fund --loglevel=error", { stdio: "inherit" });
}
