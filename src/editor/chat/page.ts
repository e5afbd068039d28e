import * as vscode from "vscode";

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
