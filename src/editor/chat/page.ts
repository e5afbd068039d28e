import * as vscode from "vscode";
import type { HostMessage } from "../../thread/messages.js";

export const PANEL_VIEW = "gangway.chat";
export const TAB_VIEW = "gangway.chatTab";

/** Loads `dist/webview/<name>.js` and its styles, under a policy that allows nothing remote and nothing inline. */
export function loadPage(webview: vscode.Webview, extensionUri: vscode.Uri, name: string): void {
  const folder = vscode.Uri.joinPath(extensionUri, "dist", "webview");
  const address = (ending: string): string =>
    webview.asWebviewUri(vscode.Uri.joinPath(folder, name + ending)).toString();
  const own = webview.cspSource;
  const policy = `default-src 'none'; script-src ${own}; style-src ${own}; font-src ${own}; img-src data: blob:; media-src data: blob:`;
  webview.options = { enableScripts: true, enableForms: true, localResourceRoots: [folder] };
  webview.html = `<!doctype html>
<html lang="en">
<head>
<meta charset="utf-8">
<meta http-equiv="Content-Security-Policy" content="${policy}">
<meta name="viewport" content="width=device-width, initial-scale=1">
<title>Gangway</title>
<link rel="stylesheet" href="${address(".css")}">
<script type="module" src="${address(".js")}"></script>
</head>
<body><div id="root"></div></body>
</html>`;
}

/** A chat's page, which may load and speak before anything listens to it. */
export class ChatPage implements vscode.Disposable {
  private readonly unheard: unknown[] = [];
  private listener = (message: unknown): void => void this.unheard.push(message);
  private readonly subscription: vscode.Disposable;

  constructor(
    private readonly webview: vscode.Webview,
    extensionUri: vscode.Uri,
  ) {
    this.subscription = webview.onDidReceiveMessage((message: unknown) => this.listener(message));
    loadPage(webview, extensionUri, "chat");
  }

  listen(listener: (message: unknown) => void): void {
    this.listener = listener;
    for (const message of this.unheard.splice(0)) listener(message);
  }

  /** Resolves when the editor's window has the message. */
  post(message: HostMessage): Thenable<unknown> {
    return this.webview.postMessage(message);
  }

  dispose(): void {
    this.subscription.dispose();
  }
}
