// Installs and builds whatever is missing or out of date. It is plain JavaScript, since it runs before anything is installed.
// Usage: node scripts/setup.mjs [STAGE], to stop after that stage.
import { spawnSync } from "node:child_process";
import { createHash } from "node:crypto";
import { existsSync, mkdirSync, readdirSync, readFileSync, statSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { fileURLToPath } from "node:url";

process.chdir(fileURLToPath(new URL("..", import.meta.url)));

// npm runs this as `prepare` after any install: also after the one below, and after one that leaves out the build tools.
const preparing = process.env.npm_lifecycle_event === "prepare";
if (preparing && (process.env.CHECKSIX_SETTING_UP || !existsSync("node_modules/tsx"))) process.exit();

const STAMPS = join("node_modules", ".checksix");
const node = (...args) => [process.execPath, ...args];
const tsx = (script) => node("--import", "tsx", script);

const STAGES = [
  {
    name: "dependencies",
    inputs: ["package-lock.json"],
    output: "node_modules/tsx",
    command: ["npm", "ci", "--include=dev"],
  },
  {
    name: "prisma",
    inputs: ["prisma/schema.prisma", "prisma/models", "scripts/prisma/generate.ts"],
    output: "lib/base/db/generated/sqlite",
    command: tsx("scripts/prisma/generate.ts"),
  },
  {
    name: "sdk",
    inputs: ["sdk/typescript/src"],
    output: "sdk/typescript/dist/index.js",
    command: tsx("scripts/build-sdk.ts"),
  },
  { name: "core", inputs: ["lib", "sdk/typescript/src"], output: "dist/cli.js", command: tsx("scripts/build-core.ts") },
  {
    name: "dashboard",
    inputs: ["app", "components", "lib", "public", "next.config.mjs"],
    output: ".next/BUILD_ID",
    command: node("node_modules/next/dist/bin/next", "build"),
  },
];

const env = {
  ...process.env,
  CHECKSIX_SETTING_UP: "1",
  // For compiling SQLite, where no prebuilt binary can be had.
  JOBS: "max",
  NEXT_TELEMETRY_DISABLED: "1",
  CHECKPOINT_DISABLE: "1",
  // Naming any executable stops Prisma from downloading an engine that Checksix never runs.
  PRISMA_SCHEMA_ENGINE_BINARY: process.execPath,
};

function filesUnder(path) {
  if (!existsSync(path)) return [];
  if (statSync(path).isFile()) return /\.test\.tsx?$/.test(path) ? [] : [path];
  return readdirSync(path)
    .sort()
    .flatMap((name) => filesUnder(join(path, name)));
}

function fingerprint(inputs) {
  const digest = createHash("sha256").update(process.versions.modules);
  for (const file of inputs.flatMap(filesUnder)) digest.update(file).update(readFileSync(file));
  return digest.digest("hex");
}

for (const { name, inputs, output, command } of STAGES) {
  const [stamp, wanted] = [join(STAMPS, name), fingerprint(inputs)];
  // Whoever installed by hand has no stamp, and need not install again.
  const installedByHand =
    name === "dependencies" && (preparing || (!existsSync(stamp) && existsSync("node_modules/.package-lock.json")));
  const current = installedByHand || (existsSync(stamp) && readFileSync(stamp, "utf8") === wanted);
  if (!current || !existsSync(output)) {
    console.error(`Setting up: ${name}`);
    const [program, ...args] = command;
    const { status } = spawnSync(program, args, {
      // The dashboard tells its own pages from those of another build by this.
      env: { ...env, NEXT_PUBLIC_BUILD: wanted },
      stdio: ["ignore", 2, 2],
      shell: process.platform === "win32" && program === "npm",
    });
    if (status !== 0) {
      console.error(`Setting up failed at: ${name}`);
      process.exit(1);
    }
  }
  mkdirSync(STAMPS, { recursive: true });
  writeFileSync(stamp, wanted);
  if (name === process.argv[2]) break;
}
