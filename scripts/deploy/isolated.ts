import { spawnSync } from "node:child_process";
import { join } from "node:path";

export const IS_ROOT = process.getuid?.() === 0;

/** Runs a file of scenarios on a network that has only loopback. Every process that it starts ends with it. */
export function runIsolated(file: string, ...args: string[]): void {
  const namespaces = [...(IS_ROOT ? [] : ["--map-root-user"]), "--net", "--pid", "--kill-child", "--mount-proc"];
  const withLoopback = ["sh", "-c", 'PATH="$PATH:/usr/sbin" ip link set lo up && "$@"; exit', "sh"];
  const scenarios = [process.execPath, "--import", "tsx", "--test-reporter=spec", join(import.meta.dirname, file)];
  const { status, error } = spawnSync("unshare", [...namespaces, ...withLoopback, ...scenarios, ...args], {
    stdio: "inherit",
  });
  if (error) throw new Error("This check needs `unshare`, from util-linux, to cut off the network.", { cause: error });
  process.exitCode = status ?? 1;
}
