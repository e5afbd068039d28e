// The two ways to put a VS Code window under Playwright.
import type { ChildProcess } from "node:child_process";
import path from "node:path";
import { _electron, type Page } from "playwright-core";
import { CACHE } from "../../scripts/editor/cache.js";
import { freePort, spawnCodeServer, untilListening } from "../../scripts/editor/code-server.js";
import type { CodeServer, Desktop } from "../../scripts/editor/find.js";
import { launchBrowser, prepareContext } from "./browser.js";
import { linkInto } from "./extensions.js";
import { killWithDescendants } from "./processes.js";
import { atExit } from "./scratch.js";

export interface WindowOptions {
  root: string;
  /** A folder, a `.code-workspace` file or nothing. */
  target: string | undefined;
  args: string[];
  env: Record<string, string>;
  builtins: string[] | "all";
  viewport: { width: number; height: number };
}

export interface Window {
  page: Page;
  /** The process that the extension host descends from. */
  pid: number;
  /** As a user does. */
  shut(): Promise<void>;
  /** Starts again on the same data, after ending whatever still runs. */
  restart(): Promise<void>;
  dispose(): Promise<void>;
}

const ALWAYS_BUILT_IN = ["theme-defaults", "theme-seti", "node_modules"];

function end(child: ChildProcess): void {
  if (child.pid && child.exitCode === null && child.signalCode === null) killWithDescendants(child.pid);
}

export async function openInBrowser(editor: CodeServer, options: WindowOptions): Promise<Window> {
  const { root, target, builtins, viewport } = options;
  const args = [...options.args, "--auth", "none", "--ignore-last-opened", "--disable-proxy"];
  if (builtins !== "all") {
    const folders = [...ALWAYS_BUILT_IN, ...builtins].map((id) => path.join(editor.root, "lib/vscode/extensions", id));
    linkInto(path.join(root, "builtins"), folders);
    args.push("--builtin-extensions-dir", path.join(root, "builtins"));
  }
  const env = { EXTENSIONS_GALLERY: "{}", NODE_COMPILE_CACHE: path.join(CACHE, "compiled"), ...options.env };
  // The browser keeps the window's state under the origin, so a restart keeps the port.
  const port = await freePort();
  const query = !target
    ? "ew=true"
    : `${target.endsWith(".code-workspace") ? "workspace" : "folder"}=${encodeURIComponent(target)}`;
  const serve = (): ChildProcess => spawnCodeServer(editor, port, args, { env, cwd: root, stdio: "ignore" });

  let server = serve();
  atExit(() => end(server));
  const browser = await launchBrowser();
  const context = await browser.newContext({ viewport, permissions: ["clipboard-read", "clipboard-write"] });
  const page = await (await prepareContext(context)).newPage();
  page.on("dialog", (dialog) => void dialog.accept().catch(() => {}));
  const load = async (): Promise<void> => {
    await untilListening(server, port);
    await page.goto(`http://localhost:${port}/?${query}`, { waitUntil: "commit", timeout: 120_000 });
  };
  const shut = async (): Promise<void> => {
    await page.goto("about:blank");
  };
  await load();
  return {
    page,
    get pid() {
      return server.pid!;
    },
    shut,
    async restart() {
      end(server);
      await shut();
      server = serve();
      await load();
    },
    async dispose() {
      end(server);
      await browser.close();
    },
  };
}

export async function openOnDesktop({ executable }: Desktop, { target, args, env }: WindowOptions): Promise<Window> {
  const display = Object.entries(process.env).filter(([name]) => /DISPLAY|XAUTHORITY|^XDG_RUNTIME/.test(name));
  const launch = async () => {
    const app = await _electron.launch({
      executablePath: executable,
      args: [...args, "--no-sandbox", "--skip-welcome", "--use-inmemory-secretstorage", target ?? "--new-window"],
      env: { ...(Object.fromEntries(display) as Record<string, string>), ...env },
    });
    const child = app.process();
    atExit(() => end(child));
    await prepareContext(app.context());
    return { app, child, page: await app.firstWindow() };
  };
  let running = await launch();
  return {
    get page() {
      return running.page;
    },
    get pid() {
      return running.child.pid!;
    },
    shut: () => running.app.close(),
    async restart() {
      end(running.child);
      running = await launch();
    },
    dispose: async () => end(running.child),
  };
}
