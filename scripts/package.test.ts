// The quick part of `npm run check:package`: what the code imports, against what an installation will have.
import { readdirSync, readFileSync } from "node:fs";
import { isBuiltin } from "node:module";
import { type BuildOptions, build } from "esbuild";
import { expect, test } from "vitest";
import { CORE_BUNDLE } from "./core-bundle";

/** Next.js loads React by itself. Slack's Socket Mode loads undici, which we hold at a version for Node 20. */
const PEERS = ["react", "react-dom", "undici"];

async function packagesImported(options: BuildOptions): Promise<string[]> {
  const { metafile } = await build({ ...CORE_BUNDLE, ...options, write: false, metafile: true });
  const paths = Object.values(metafile.outputs)
    .flatMap(({ imports }) => imports)
    .filter(({ external, path }) => external && !isBuiltin(path))
    .map(({ path }) => path.split("/", path.startsWith("@") ? 2 : 1).join("/"));
  return [...new Set(paths)];
}

test("the dependencies are exactly what the core imports", async () => {
  const { dependencies } = JSON.parse(readFileSync("package.json", "utf8"));
  expect([...(await packagesImported({})), ...PEERS].sort()).toEqual(Object.keys(dependencies).sort());
});

// Next.js leaves such packages out of its bundle, and reaches them by symbolic links that a tarball cannot hold.
test("no screen imports a package that Next.js does not bundle", async () => {
  const unbundled = readFileSync("node_modules/next/dist/lib/server-external-packages.jsonc", "utf8");
  const entryPoints = readdirSync("app", { recursive: true, encoding: "utf8" })
    .filter((path) => /(?<!\.test)\.tsx?$/.test(path))
    .map((path) => `app/${path}`);
  const imported = await packagesImported({ entryPoints, loader: { ".css": "empty" } });
  expect(unbundled).toContain('"better-sqlite3"');
  expect(imported).toContain("next");
  expect(imported.filter((name) => unbundled.includes(`"${name}"`))).toEqual([]);
});
