import type { ChildProcess } from "node:child_process";
import { once } from "node:events";
import { setTimeout as sleep } from "node:timers/promises";
import spawn from "cross-spawn";
import { SECOND_MS } from "@/lib/base/time";
import { Lines } from "./lines";

/** How long a server has to leave, after its input ends and again after it is asked to. */
const EXIT_GRACE_MS = 2 * SECOND_MS;
const HAS_PROCESS_GROUPS = process.platform !== "win32";

/** A stdio server. What it starts ends with it, since its exit is taken for the end of its calls. */
export class ServerProcess extends Lines {
  #child: ChildProcess | undefined;
  #closed: Promise<unknown> | undefined;

  constructor(
    private readonly command: string[],
    private readonly env: NodeJS.ProcessEnv,
  ) {
    super();
  }

  async start(): Promise<void> {
    const [program = "", ...args] = this.command;
    const child = spawn(program, args, {
      env: this.env,
      stdio: ["pipe", "pipe", "inherit"],
      detached: HAS_PROCESS_GROUPS,
      windowsHide: true,
    });
    await once(child, "spawn");
    this.#child = child.on("error", (error) => this.onerror?.(error));
    if (child.stdout && child.stdin) this.connect(child.stdout, child.stdin);
    this.#closed = new Promise((resolve) => child.once("close", resolve)).then(() => {
      this.#signal("SIGKILL");
      this.#child = undefined;
      this.onclose?.();
    });
  }

  async close(): Promise<void> {
    const grace = () => Promise.race([this.#closed, sleep(EXIT_GRACE_MS, undefined, { ref: false })]);
    this.#child?.stdin?.end();
    for (const signal of ["SIGTERM", "SIGKILL"] as const) {
      await grace();
      this.#signal(signal);
    }
    await grace();
  }

  #signal(signal: NodeJS.Signals): void {
    const pid = this.#child?.pid;
    try {
      if (pid !== undefined) process.kill(HAS_PROCESS_GROUPS ? -pid : pid, signal);
    } catch {
      // Nothing of it is left.
    }
  }
}
