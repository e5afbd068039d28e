// Third-party notices, from what the bundles really hold.
import { readdirSync, readFileSync, writeFileSync } from "node:fs";
import { join, resolve } from "node:path";
import * as esbuild from "esbuild";

const NOTICES = "dist/THIRD-PARTY-NOTICES.txt";
/** Our own sources, which are copied as they are. */
const COPIED = /^scaffolds[\\/]/;
const LICENCE_FILE = /^(licen[cs]e|copying|notice|third.?party)/i;

interface Manifest {
  name: string;
  version: string;
  license?: string;
  author?: string | { name: string };
}

const outputs = new Set<string>();
const packages = new Set<string>();

/** esbuild's `build`, which also notes each package that has code or an asset in the result. */
export async function build(options: esbuild.BuildOptions): Promise<esbuild.BuildResult> {
  const result = await esbuild.build({ ...options, metafile: true });
  for (const [output, { inputs }] of Object.entries(result.metafile.outputs)) {
    outputs.add(resolve(output));
    for (const [input, { bytesInOutput }] of Object.entries(inputs)) {
      const folder = /^(?:[\w-]{2,}:)?(.*node_modules\/(?:@[^/]+\/)?[^/]+)/.exec(input)?.[1];
      if (folder && bytesInOutput > 0) packages.add(folder);
    }
  }
  return result;
}

/** Call it after all bundles. Fails if a bundle went around `build`, or if a package names no licence. */
export function writeNotices(): void {
  const bundles = readdirSync("dist", { recursive: true, encoding: "utf8" }).filter((name) =>
    /\.([cm]?js|css)$/.test(name),
  );
  const unknown = bundles.find((name) => !COPIED.test(name) && !outputs.has(resolve("dist", name)));
  if (unknown) throw new Error(`dist/${unknown} was not made with the \`build\` of scripts/bundles/notices.ts.`);

  // Packages with the same terms share one copy of them.
  const holders = new Map<string, Set<string>>();
  for (const folder of packages) {
    const manifest = JSON.parse(readFileSync(join(folder, "package.json"), "utf8")) as Manifest;
    const terms = termsOf(folder, manifest);
    const title = `${manifest.name} ${manifest.version}${manifest.license ? ` (${manifest.license})` : ""}`;
    holders.set(terms, (holders.get(terms) ?? new Set<string>()).add(title));
  }
  const sections = Array.from(holders, ([terms, titles]) => `${[...titles].sort().join("\n")}\n\n${terms}`).sort();
  const opening = "Gangway's bundles contain parts of the packages below, under their own terms.";
  writeFileSync(NOTICES, `${[opening, ...sections].join(`\n\n${"=".repeat(80)}\n`)}\n`);
}

function termsOf(folder: string, { name, license, author }: Manifest): string {
  const files = readdirSync(folder, { withFileTypes: true }).filter(
    (entry) => entry.isFile() && LICENCE_FILE.test(entry.name),
  );
  const texts = files.map((file) => readFileSync(join(folder, file.name), "utf8").replaceAll("\r\n", "\n").trim());
  if (texts.length > 0) return texts.join("\n\n");
  if (!license) throw new Error(`${name} is bundled, and names no licence.`);
  const holder = typeof author === "object" ? author.name : (author ?? `the authors of ${name}`);
  return `Copyright ${holder}. The package holds no licence file; its terms are at https://spdx.org/licenses/${license}.`;
}
