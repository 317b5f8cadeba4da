import { type ChildProcess, fork } from "node:child_process";
import { EventEmitter, once } from "node:events";
import { constants } from "node:os";
import { join } from "node:path";
import { createInterface } from "node:readline";
import { environmentOf } from "@/lib/base/db/location";
import { lowerPriority } from "@/lib/base/lower-priority";
import { PACKAGE_ROOT } from "@/lib/base/package-root";
import type { Core } from "@/lib/features/core";
import type { DashboardState } from "@/lib/features/health";
import type { Dashboard } from "@/lib/http/dashboard-proxy";

const PULSE_CHECK_MS = 1000;
/** Counted in checks and not in time, so that a core which was itself paused blames nobody. */
const MAX_MISSED_PULSES = { starting: 60, running: 15 };
const RESTART_DELAYS_MS = [100, 500, 2000, 10_000];
/** Each check counts one, and each pulse clears the count. */
const MISSED_PULSES = { late: 2, hung: 4 };
/** How long a page waits for the dashboard's first start. */
const START_WAIT_MS = 15_000;

/** The child says this once it listens, and then every second. */
export interface Pulse {
  port: number;
}

/** Keeps the dashboard's process alive: restarts it when it exits, and kills it when it hangs. */
export class DashboardProcess extends EventEmitter<{ news: [] }> implements Dashboard {
  #child: ChildProcess | undefined;
  #port: number | undefined;
  #missedPulses = 0;
  #failures = 0;
  #wanted = false;
  #hasExited = false;

  constructor(private readonly core: Core) {
    super();
    this.setMaxListeners(0);
  }

  get state(): DashboardState {
    if (!this.#wanted) return "off";
    if (this.#port === undefined) return "starting";
    return this.#missedPulses >= MISSED_PULSES.hung ? "hung" : "running";
  }

  get isPrompt(): boolean {
    return this.#port !== undefined && this.#missedPulses < MISSED_PULSES.late;
  }

  /** Only the first start is waited for. A dashboard that has died once may not come back. */
  async port(): Promise<number | undefined> {
    if (this.state === "starting" && !this.#hasExited)
      await once(this, "news", { signal: AbortSignal.timeout(START_WAIT_MS) }).catch(() => {});
    return this.#port;
  }

  start(coreUrl: string): void {
    this.#wanted = true;
    this.#spawn(coreUrl);
    const watch = setInterval(() => this.#checkPulse(), PULSE_CHECK_MS);
    this.core.stopping.addEventListener("abort", () => clearInterval(watch));
  }

  /** It only reads, so there is nothing to lose by killing it. */
  async stop(): Promise<void> {
    this.#wanted = false;
    const child = this.#child;
    if (child?.kill("SIGKILL")) await once(child, "exit");
  }

  #checkPulse(): void {
    this.#missedPulses += 1;
    if (this.#missedPulses <= MAX_MISSED_PULSES[this.#port === undefined ? "starting" : "running"]) return;
    this.core.log.warn({ layer: "interface" }, "The dashboard hangs, so it is being restarted");
    this.#child?.kill("SIGKILL");
  }

  #spawn(coreUrl: string): void {
    if (!this.#wanted) return;
    const { log, settings } = this.core;
    const store = environmentOf(settings);
    const child = fork(join(PACKAGE_ROOT, "dist", "dashboard.js"), {
      execArgv: [],
      stdio: ["ignore", "pipe", "pipe", "ipc"],
      env: {
        ...process.env,
        ...store,
        CHECKSIX_URL: coreUrl,
        CHECKSIX_PUBLIC_URL: settings.publicUrl,
        NEXT_TELEMETRY_DISABLED: "1",
      },
    });
    // Not the lowest: people halt from here.
    lowerPriority(child, constants.priority.PRIORITY_BELOW_NORMAL);
    this.#child = child;
    this.#missedPulses = 0;
    log.info({ dashboardPid: child.pid }, "Dashboard starting");
    for (const [input, level] of [
      [child.stdout, "debug"],
      [child.stderr, "warn"],
    ] as const) {
      if (input)
        createInterface({ input }).on("line", (line) => line.trim() && log[level]({ layer: "interface" }, line));
    }
    child.on("message", ({ port }: Pulse) => {
      [this.#port, this.#missedPulses, this.#failures] = [port, 0, 0];
      this.emit("news");
    });
    child.on("error", (error) => log.error({ layer: "interface", err: error }, "The dashboard could not be started"));
    child.once("close", (code, signal) => {
      [this.#child, this.#port, this.#hasExited] = [undefined, undefined, true];
      this.emit("news");
      if (!this.#wanted || this.core.stopping.aborted) return;
      log.warn({ layer: "interface", code, signal }, "The dashboard exited and will be restarted");
      setTimeout(() => this.#spawn(coreUrl), RESTART_DELAYS_MS[this.#failures++] ?? RESTART_DELAYS_MS.at(-1)).unref();
    });
  }
}
