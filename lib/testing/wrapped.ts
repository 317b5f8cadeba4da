// Programs under `checksix run`, for Vitest and Playwright.
import { spawnSync } from "node:child_process";

/**
 * Ignores SIGTERM, and leaves three descendants that ignore it too: a child, one in a session of its own, and an
 * orphan of a double fork, which also drops its environment if it is told to `hide`. Each prints its pid, and ends by
 * itself after two minutes in case a test fails.
 */
export const STUBBORN = [
  "python3",
  "-c",
  `
import os, signal, sys, time
signal.signal(signal.SIGTERM, signal.SIG_IGN)
def stay():
    os.write(1, b"%d\\n" % os.getpid())
    time.sleep(120)
    os._exit(0)
if os.fork() == 0: stay()
if os.fork() == 0:
    os.setsid()
    stay()
if (between := os.fork()) == 0:
    os.setsid()
    if os.fork() > 0: os._exit(0)
    if "hide" in sys.argv: os.execve("/bin/sh", ["sh", "-c", "echo $$; exec sleep 120"], {})
    stay()
os.waitpid(between, 0)
stay()`,
];
export const STUBBORN_PROCESSES = 4;

export const pidsIn = (output: string): number[] => output.match(/^\d+$/gm)?.map(Number) ?? [];

/** As `ps` sees it, and not as the code under test does. */
export function stateOf(pid: number): "running" | "frozen" | "gone" {
  const letter = spawnSync("ps", ["-o", "stat=", "-p", String(pid)], { encoding: "utf8" }).stdout.trim()[0] ?? "Z";
  if (letter === "Z") return "gone";
  return letter === "T" ? "frozen" : "running";
}
