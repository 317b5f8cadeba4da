import { fork } from "node:child_process";
import { constants } from "node:os";
import { locationOf } from "@/lib/base/db/location";
import type { Backtest, StoreLocation } from "@/lib/base/db/types";
import { lowerPriority } from "@/lib/base/lower-priority";
import { workerFile } from "@/lib/base/package-root";
import { MINUTE_MS } from "@/lib/base/time";
import type { Core } from "@/lib/features/core";
import type { BacktestReport } from "@/lib/offline/answers";
import type { BacktestPlan, Progress } from "./backtest";

const MAX_BACKTEST_MS = 30 * MINUTE_MS;
const MAX_WORKER_HEAP_MB = 1024;
const SAVE_PROGRESS_EVERY_MS = 500;

export interface WorkOrder {
  location: StoreLocation;
  plan: BacktestPlan;
}

export type WorkerNews = { progress: Progress } | { report: BacktestReport } | { failure: string };

/** A process, not a thread: it can be given the lowest priority, and running out of memory ends it alone. */
export function runInWorker(core: Core, id: string, plan: BacktestPlan): void {
  const worker = fork(workerFile("backtest"), {
    execArgv: [`--max-old-space-size=${MAX_WORKER_HEAP_MB}`],
    stdio: ["ignore", "ignore", "inherit", "ipc"],
    // A draft's schema may hold a bigint, which JSON cannot carry.
    serialization: "advanced",
  });
  lowerPriority(worker, constants.priority.PRIORITY_LOW);
  const deadline = performance.now() + MAX_BACKTEST_MS;
  let latest: Partial<Backtest> = {};
  let saving = false;

  function end(): void {
    clearInterval(timer);
    core.stopping.removeEventListener("abort", end);
    worker.kill("SIGKILL");
  }

  function conclude(ending: Pick<Partial<Backtest>, "state" | "report" | "failure">): void {
    if (latest.state) return;
    latest = { ...latest, ...ending };
    worker.kill("SIGKILL");
    void save();
  }
  const fail = (failure: string) => conclude({ state: "failed", failure });

  /** What cannot be saved now is saved at the next tick. */
  async function save(): Promise<void> {
    if (saving || core.stopping.aborted) return;
    saving = true;
    const news = latest;
    try {
      const { count } = await core.writer.write(({ db, now }) =>
        db.backtest.updateMany({ where: { id, state: "running" }, data: { ...news, aliveAt: now } }),
      );
      const cancelled = count === 0;
      if (cancelled || news.state) end();
    } catch (error) {
      core.log.warn({ err: error, backtest: id }, "A backtest's progress was not saved");
    } finally {
      saving = false;
    }
  }

  const timer = setInterval(() => {
    if (performance.now() > deadline) fail("The backtest took too long. Try it on fewer runs.");
    void save();
  }, SAVE_PROGRESS_EVERY_MS);
  core.stopping.addEventListener("abort", end);

  worker.on("message", (news: WorkerNews) => {
    if ("progress" in news) latest = { ...latest, ...news.progress };
    else if ("report" in news) conclude({ state: "done", report: JSON.stringify(news.report) });
    else fail(news.failure);
  });
  worker.on("error", (error) => fail(`The backtest's process failed: ${error.message}`));
  worker.on("close", (code, signal) => fail(`The backtest's process ended early (${signal ?? `status ${code}`}).`));
  worker.send({ location: locationOf(core.settings), plan } satisfies WorkOrder);
}
