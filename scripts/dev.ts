// Serves from source. A change under lib/ rebuilds and restarts the core; Next.js reloads the screens by itself.
import { type ChildProcess, spawn } from "node:child_process";
import { once } from "node:events";
import { rmSync } from "node:fs";
import { context } from "esbuild";
import { CORE_BUNDLE } from "./core-bundle";

let core: ChildProcess | undefined;

async function stopCore(): Promise<void> {
  if (core?.kill()) await once(core, "exit");
}

async function restartCore(): Promise<void> {
  await stopCore();
  const env = { ...process.env, CHECKSIX_DEV: "1" };
  core = spawn(process.execPath, ["bin/checksix.js", "serve", ...process.argv.slice(2)], { stdio: "inherit", env });
}

// What is built here follows edits that may later be undone, so the next set-up must not trust it.
rmSync("node_modules/.checksix/core", { force: true });

const builds = await context({
  ...CORE_BUNDLE,
  plugins: [
    {
      name: "restart",
      setup: (build) => build.onEnd(({ errors }) => (errors.length === 0 ? restartCore() : undefined)),
    },
  ],
});
await builds.watch();
await new Promise((resolve) => process.on("SIGINT", resolve).on("SIGTERM", resolve));
await builds.dispose();
await stopCore();
