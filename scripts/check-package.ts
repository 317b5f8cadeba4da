// Installs Checksix as a user would, in folders of its own: the SDK alone, the tarball, and the git URL.
// It takes some minutes, since the git install builds everything afresh. The git check sees only what is committed.
import assert from "node:assert/strict";
import { execFileSync } from "node:child_process";
import { mkdirSync, mkdtempSync, readdirSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { basename, dirname, join, posix, sep } from "node:path";
import { pathToFileURL } from "node:url";
import { PACKAGE_ROOT } from "@/lib/base/package-root";
import { Api } from "@/lib/testing/api";
import { spawnServer, startNode } from "@/lib/testing/processes";

const AGENT = `import { HaltedError, supervise } from "@checksix/sdk";
const stopped: unknown = await supervise({
  observe: () => "A ticket has arrived.",
  orient: (observation) => observation.toUpperCase(),
  decide: () => ({ tool: "wait", args: { forever: true } }),
  act: (_decision, { signal }) => new Promise((_resolve, reject) => {
    const busy = setInterval(() => {}, 1000);
    signal.addEventListener("abort", () => (clearInterval(busy), reject(signal.reason)));
    console.log("working");
  }),
}).catch((error) => error);
console.log(stopped instanceof HaltedError ? stopped.reason : stopped);
`;

/** Where no prebuilt SQLite can be had, optimizing it would take minutes for each install. */
const QUICK_COMPILE = { JOBS: "max", CFLAGS: "-O0", CXXFLAGS: "-O0" };
const OFFLINE = { NODE_OPTIONS: `--import ${new URL("testing/loopback-only.mjs", import.meta.url)}` };

const scratch = mkdtempSync(join(tmpdir(), "checksix-package-"));
const run = (cwd: string, program: string, args: string[], env = {}) =>
  execFileSync(program, args, {
    cwd,
    env: { ...process.env, ...env },
    encoding: "utf8",
    stdio: ["ignore", "pipe", "inherit"],
  }).trim();

const pack = (...args: string[]): string =>
  join(
    scratch,
    run(PACKAGE_ROOT, "npm", ["pack", "--silent", "--pack-destination", scratch, ...args])
      .split("\n")
      .at(-1) ?? "",
  );

function install(name: string, source: string): string {
  const folder = join(scratch, name);
  mkdirSync(folder);
  writeFileSync(join(folder, "package.json"), JSON.stringify({ private: true, type: "module" }));
  run(folder, "npm", ["install", "--no-audit", "--no-fund", source], QUICK_COMPILE);
  return folder;
}

function checkSdk(): string {
  const folder = install("sdk", pack("--workspace", "@checksix/sdk"));
  assert.deepEqual(
    readdirSync(join(folder, "node_modules")).filter((name) => !name.startsWith(".")),
    ["@checksix"],
  );
  writeFileSync(join(folder, "agent.ts"), AGENT);
  run(folder, process.execPath, [
    join(PACKAGE_ROOT, "node_modules/typescript/bin/tsc"),
    "--strict",
    "--module",
    "nodenext",
    "--target",
    "es2022",
    "agent.ts",
  ]);
  return join(folder, "agent.js");
}

/** Every screen that needs no id, with its scripts and styles. */
async function checkScreens(admin: Api): Promise<void> {
  const screens = readdirSync(join(PACKAGE_ROOT, "app", "(dashboard)"), { recursive: true, encoding: "utf8" })
    .filter((path) => basename(path) === "page.tsx" && !path.includes("["))
    .map((path) => posix.join("/", ...dirname(path).split(sep)));
  const assets = new Set<string>();
  for (const screen of screens) {
    const page = String(await admin.ok("GET", screen));
    if (screen === "/runs") assert.match(page, /packaged/);
    for (const [asset] of page.matchAll(/\/_next\/static\/[\w./~-]+/g)) assets.add(asset);
  }
  assert.ok(screens.includes("/runs") && assets.size > 0);
  for (const asset of assets) await admin.ok("GET", asset);
}

async function checkServer(folder: string, agentPath: string): Promise<void> {
  const [cli, env] = [join(folder, "node_modules", ".bin", "checksix"), { CHECKSIX_DATA: join(folder, "data") }];
  const server = await spawnServer({ ...env, ...OFFLINE }, { dashboard: true, cli });
  const key = run(folder, cli, ["agent", "create", "packaged"], env);
  const agent = startNode([agentPath], { CHECKSIX_URL: server.url, CHECKSIX_KEY: key });
  try {
    const admin = new Api(server.url, run(folder, cli, ["token", "create", "checker", "--role", "admin"], env));
    await new Promise((resolve) => agent.child.stdout?.once("data", resolve) && agent.exited.then(resolve));
    await checkScreens(admin);
    await admin.halt();
    await agent.exited;
    assert.equal(agent.output.stdout, "working\nkill_switch\n");
    run(folder, cli, ["doctor"], { ...env, CHECKSIX_URL: server.url });
    run(folder, cli, ["ledger", "verify"], env);
    // A screen that fails after its first byte is still a 200, so only the log shows it.
    const logged = server.output.stderr.trim().split("\n");
    assert.deepEqual(
      logged.filter((line) => !line.includes('"level":"info"')),
      [],
    );
  } finally {
    agent.child.kill();
    await server.stop();
  }
}

try {
  const agentPath = checkSdk();
  console.log("The SDK installs alone, with types.");
  await checkServer(install("tarball", pack()), agentPath);
  console.log("The tarball serves agents and the dashboard.");
  await checkServer(install("git", `git+${pathToFileURL(PACKAGE_ROOT).href}`), agentPath);
  console.log("The git URL serves agents and the dashboard.");
} finally {
  rmSync(scratch, { recursive: true, force: true });
}
