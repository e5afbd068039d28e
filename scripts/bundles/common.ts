import type { BuildOptions } from "esbuild";

const debugging = Boolean(process.env.GANGWAY_DEBUG);

export const COMMON: BuildOptions = {
  bundle: true,
  minify: !debugging,
  sourcemap: debugging,
  logLevel: "warning",
  legalComments: "none",
};

/** `module` first: some packages' CommonJS builds load their own parts in ways that esbuild cannot follow. */
export const FOR_NODE: BuildOptions = { ...COMMON, platform: "node", target: "node20", mainFields: ["module", "main"] };

/** CommonJS dependencies call `require`, which an ES module lacks. */
export const REQUIRE_BANNER =
  'import{createRequire as __createRequire}from"node:module";const require=__createRequire(import.meta.url);';
