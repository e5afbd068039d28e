import { existsSync, realpathSync } from "node:fs";
import path from "node:path";
import which from "which";
import { CACHE, cached } from "./cache.js";
import { run } from "./run.js";

const CODE_SERVER_VERSION = "4.114.0";
const CODE_SERVER_FOLDER = `code-server-${CODE_SERVER_VERSION}`;

export interface Desktop {
  kind: "desktop";
  executable: string;
}

export interface CodeServer {
  kind: "code-server";
  /** The Node that code-server was built for. */
  node: string;
  /** Its package, with `out` and `lib/vscode`. */
  root: string;
}

export const hasDisplay = process.platform !== "linux" || !!(process.env.DISPLAY || process.env.WAYLAND_DISPLAY);

const onPath = (name: string): string | undefined => which.sync(name, { nothrow: true }) ?? undefined;

function firstBeside(program: string, candidates: string[], holding = "."): string | undefined {
  const folder = path.dirname(realpathSync(program));
  return candidates.map((each) => path.resolve(folder, each)).find((each) => existsSync(path.join(each, holding)));
}

async function findDesktop(): Promise<Desktop | undefined> {
  const code = onPath("code");
  let executable =
    code && firstBeside(code, ["../code", "../Code.exe", "../../../MacOS/Code", "../../../MacOS/Electron"]);
  if (!executable) {
    const { downloadAndUnzipVSCode } = await import("@vscode/test-electron");
    executable = await downloadAndUnzipVSCode({ cachePath: path.join(CACHE, "vscode") }).catch(() => undefined);
  }
  return executable ? { kind: "desktop", executable } : undefined;
}

/** The layouts are those of conda-forge, the release archive, npm, Homebrew and the Debian package. */
function codeServerAt(program: string | undefined): CodeServer | undefined {
  if (!program) return undefined;
  const layouts = ["../share/code-server", "..", "../..", "../libexec", "../lib/code-server"];
  const root = firstBeside(program, layouts, "lib/vscode");
  if (!root) return undefined;
  const node = firstBeside(program, [path.join(root, "lib/node"), "node"]) ?? process.execPath;
  return { kind: "code-server", node, root };
}

async function installCodeServer(): Promise<string | undefined> {
  if (!existsSync(path.join(CACHE, CODE_SERVER_FOLDER)) && !onPath("micromamba")) return undefined;
  const packages = [`code-server=${CODE_SERVER_VERSION}`, "ripgrep"];
  const folder = await cached(CODE_SERVER_FOLDER, (prefix) => {
    console.log(`Installing code-server into ${prefix}`);
    return run("micromamba", ["create", "--yes", "--quiet", "--prefix", prefix, "-c", "conda-forge", ...packages]);
  });
  return path.join(folder, "bin", "code-server");
}

/** Desktop VS Code where there is a display for it, and otherwise code-server. `GANGWAY_EDITOR=code-server` insists. */
export async function findEditor(): Promise<Desktop | CodeServer> {
  const desktop = hasDisplay && process.env.GANGWAY_EDITOR !== "code-server" ? await findDesktop() : undefined;
  const editor = desktop ?? codeServerAt(onPath("code-server")) ?? codeServerAt(await installCodeServer());
  if (editor) return editor;
  throw new Error(
    "No editor was found. Install VS Code and put `code` on PATH (it needs a display), or install `code-server`, " +
      "or install `micromamba`, with which code-server is fetched from conda-forge.",
  );
}

/** The headless shell comes first, since it starts with a fraction of the work. */
export function findChromium(): string {
  const installed = [
    "/Applications/Google Chrome.app/Contents/MacOS/Google Chrome",
    "C:\\Program Files\\Google\\Chrome\\Application\\chrome.exe",
  ];
  const chromium = ["chromium-headless-shell", "chromium", "chromium-browser", "google-chrome", ...installed]
    .map(onPath)
    .find(Boolean);
  if (chromium) return chromium;
  throw new Error("The tests need Chromium on PATH, or Chrome. On Debian: apt-get install chromium fonts-noto-cjk");
}
