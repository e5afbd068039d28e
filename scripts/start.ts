// usage: npm start -- [--port N] [FOLDER]
import { execFile, spawn } from "node:child_process";
import { randomBytes } from "node:crypto";
import { cpSync, mkdirSync, statSync, writeFileSync } from "node:fs";
import path from "node:path";
import { createInterface } from "node:readline";
import { parseArgs, promisify } from "node:util";
import { CACHE } from "./editor/cache.js";
import { entryOf, freePort, spawnCodeServer, untilListening } from "./editor/code-server.js";
import { type CodeServer, type Desktop, findEditor, hasDisplay } from "./editor/find.js";
import { run } from "./editor/run.js";
import { packageIfStale, REPOSITORY, VSIX } from "./editor/vsix.js";

const { values, positionals } = parseArgs({ allowPositionals: true, options: { port: { type: "string" } } });
/** A profile of its own keeps the user's editor as it is. */
const PROFILE = process.env.GANGWAY_PROFILE ?? path.join(CACHE, "start");
const OPENER = path.join(REPOSITORY, "scripts/editor/opener");
const [data, extensions] = [path.join(PROFILE, "data"), path.join(PROFILE, "extensions")];
const folders = ["--user-data-dir", data, "--extensions-dir", extensions];

const FIRST_SETTINGS = {
  "workbench.startupEditor": "none",
  "workbench.colorTheme": "Dark Modern",
  "chat.disableAIFeatures": true,
  "telemetry.telemetryLevel": "off",
  // An extension of the same name from a gallery must not replace this build.
  "extensions.autoUpdate": false,
  "extensions.autoCheckUpdates": false,
  "files.autoSave": "off",
};

function writeOnce(file: string, content: string): void {
  mkdirSync(path.dirname(file), { recursive: true });
  if (!statSync(file, { throwIfNoEntry: false })) writeFileSync(file, content);
}

function chooseFolder(): string | undefined {
  if (!positionals[0]) return undefined;
  const folder = path.resolve(process.env.INIT_CWD ?? ".", positionals[0]);
  if (!statSync(folder, { throwIfNoEntry: false })?.isDirectory()) throw new Error(`${folder} is not a folder.`);
  return folder;
}

function startDesktop({ executable }: Desktop, folder: string | undefined): Promise<void> {
  const loaded = [REPOSITORY, OPENER].map((extension) => `--extensionDevelopmentPath=${extension}`);
  return run(executable, [...folders, ...loaded, folder ?? "--new-window"]);
}

async function startCodeServer(editor: CodeServer, folder: string | undefined): Promise<void> {
  const args = [...folders, "--config", path.join(PROFILE, "code-server.yaml")];
  cpSync(OPENER, path.join(extensions, "opener"), { recursive: true });
  await promisify(execFile)(editor.node, [entryOf(editor), ...args, "--install-extension", VSIX, "--force"]);

  const port = values.port ? Number(values.port) : await freePort(8737).catch(() => freePort());
  const password = process.env.PASSWORD ?? randomBytes(12).toString("hex");
  // Agents from npm start with `node`, and some need the newer one that code-server brings.
  const PATH = [path.dirname(editor.node), process.env.PATH].join(path.delimiter);
  const server = spawnCodeServer(editor, port, [...args, "--auth", "password", "--log", "warn"], {
    env: { ...process.env, PATH, PASSWORD: password },
    stdio: ["ignore", "ignore", "pipe"],
  });
  // At each load code-server misses a module that only Microsoft's own builds have.
  createInterface({ input: server.stderr! }).on("line", (line) => line.includes("vsda") || console.error(line));
  for (const signal of ["SIGINT", "SIGTERM"]) process.on(signal, () => server.kill());
  await untilListening(server, port);

  const url = `http://localhost:${port}/?${folder ? `folder=${encodeURIComponent(folder)}` : "ew=true"}`;
  console.log(`Gangway is running at ${url}`);
  console.log(`Password: ${process.env.PASSWORD ? "the value of PASSWORD" : password}\nPress Ctrl+C to stop.`);
  if (hasDisplay) spawn(process.platform === "darwin" ? "open" : "xdg-open", [url]).on("error", () => {});
}

try {
  const folder = chooseFolder();
  const [editor] = await Promise.all([findEditor(), packageIfStale()]);
  writeOnce(path.join(data, "User/settings.json"), JSON.stringify(FIRST_SETTINGS, null, 2));
  await (editor.kind === "desktop" ? startDesktop(editor, folder) : startCodeServer(editor, folder));
} catch (error) {
  console.error(error instanceof Error ? error.message : error);
  process.exitCode = 1;
}
