import { readdirSync } from "node:fs";
import { basename } from "node:path";
import type { BuildOptions } from "esbuild";

/** Each file here runs in a thread or process of its own, as dist/workers/NAME.js. */
const WORKERS = readdirSync("lib", { recursive: true, encoding: "utf8" }).filter((path) => path.endsWith(".worker.ts"));

/** The core, the command line and the dashboard's process. */
export const CORE_BUNDLE: BuildOptions = {
  entryPoints: [
    { in: "lib/cli/main.ts", out: "cli" },
    { in: "lib/server/dashboard-process/main.ts", out: "dashboard" },
    ...WORKERS.map((path) => ({ in: `lib/${path}`, out: `workers/${basename(path, ".worker.ts")}` })),
  ],
  outdir: "dist",
  chunkNames: "chunks/[name]-[hash]",
  bundle: true,
  splitting: true,
  packages: "external",
  platform: "node",
  format: "esm",
  target: "node20",
  logLevel: "warning",
};
