import { createVSIX } from "@vscode/vsce";

await import("./build.js");
await createVSIX({
  packagePath: "gangway.vsix",
  dependencies: false,
  allowMissingRepository: true,
  rewriteRelativeLinks: false,
});
