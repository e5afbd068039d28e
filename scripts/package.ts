import { readFileSync } from "node:fs";
import { createVSIX } from "@vscode/vsce";

await import("./build.js");
await createVSIX({
  packagePath: "gangway.vsix",
  dependencies: false,
  allowMissingRepository: true,
  // The Marketplace takes the README's pictures and links from the repository.
  rewriteRelativeLinks: "repository" in JSON.parse(readFileSync("package.json", "utf8")),
});
