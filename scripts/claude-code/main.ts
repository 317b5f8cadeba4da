// Tries Claude Code's own binary against Checksix. It installs the npm package, then runs the scenarios with no network
// but loopback, which needs Linux. Arguments go to Node, as in `--test-name-pattern=halt`.
import { execFileSync, spawnSync } from "node:child_process";
import { existsSync, mkdirSync } from "node:fs";
import { homedir } from "node:os";
import { join } from "node:path";

const PACKAGE = `@anthropic-ai/claude-code-linux-${process.arch}`;
const version =
  process.env.CLAUDE_CODE_VERSION ?? execFileSync("npm", ["view", PACKAGE, "version"], { encoding: "utf8" }).trim();
const folder = join(process.env.XDG_CACHE_HOME ?? join(homedir(), ".cache"), "checksix-claude-code", version);
const binary = join(folder, "node_modules", PACKAGE, "claude");
if (!existsSync(binary)) {
  mkdirSync(folder, { recursive: true });
  const flags = ["--prefix", folder, "--ignore-scripts", "--no-audit", "--no-fund"];
  execFileSync("npm", ["install", ...flags, `${PACKAGE}@${version}`], { stdio: "inherit" });
}

console.log(`Claude Code ${version}`);
const scenarios = [
  process.execPath,
  "--import",
  "tsx",
  "--test-reporter=spec",
  ...process.argv.slice(2),
  join(import.meta.dirname, "scenarios.ts"),
];
const isolated = [
  "--map-root-user",
  "--net",
  "sh",
  "-c",
  'PATH="$PATH:/usr/sbin" ip link set lo up && exec "$@"',
  "sh",
];
const { status, error } = spawnSync("unshare", [...isolated, ...scenarios], {
  stdio: "inherit",
  env: { ...process.env, CLAUDE_CODE_BINARY: binary },
});
if (error) throw new Error("This check needs `unshare`, from util-linux, to cut off the network.", { cause: error });
process.exitCode = status ?? 1;
