// Work that grows with what someone sent leaves the thread that serves halts and signals.
import { availableParallelism } from "node:os";
import { join } from "node:path";
import pLimit, { type LimitFunction } from "p-limit";
import { Piscina } from "piscina";
import type { Log } from "../log";
import { PACKAGE_ROOT } from "../package-root";
import { Problem } from "../problem";
import { transferable } from "./bytes";
import { outputOf, type Task } from "./task";

/** Two at the least, so that one sender never has them all. */
const WORKERS = Math.min(Math.max(availableParallelism(), 2), 4);
/** The densest step needs about 400. The higher it is, the more garbage V8 lets gather. */
const MAX_WORKER_HEAP_MB = 640;
const NURSERY_MB = 24;
/** A model may think for a minute, and its reply should not then wait for a worker to start. */
const IDLE_WORKER_MS = 90_000;
const IDLE_HEAVY_WORKER_MS = 10_000;
/** The main thread goes first when both want the processor. */
const WORKER_NICENESS = 10;
/** Far more than the slowest legal body takes. The worker is then ended. */
const TASK_TIMEOUT_MS = 60_000;

/** A larger input can take seconds, and hundreds of megabytes. Those have one more worker to themselves. */
const MAX_ORDINARY_BYTES = 2 * 1024 * 1024;
/** The trip to a worker costs more than the work on this much. */
const MAX_BYTES_IN_PLACE = 16 * 1024;
/** The size to give for an input that is short, and may take long all the same. */
export const NEVER_IN_PLACE = MAX_BYTES_IN_PLACE + 1;
/** Many small inputs add up. Past this backlog they go to workers too. */
const MAX_BYTES_WAITING_IN_PLACE = 128 * 1024;
/** After this long at them, the event loop gets a turn. */
const MAX_TURN_MS = 8;

export interface Load {
  /** Whose work it is. Lanes take turns. */
  lane: string;
  /** The size of the input. */
  bytes: number;
}

/** None starts before it is needed, or keeps the process alive. An input is copied only when a worker is free for it. */
function crewOf(size: number, idleTimeout: number) {
  const threads = new Piscina({
    minThreads: 0,
    maxThreads: size,
    idleTimeout,
    niceIncrement: WORKER_NICENESS,
    resourceLimits: { maxOldGenerationSizeMb: MAX_WORKER_HEAP_MB, maxYoungGenerationSizeMb: NURSERY_MB },
    // A worker that waits on atomics collects no garbage meanwhile.
    atomics: "disabled",
    recordTiming: false,
    execArgv: [],
    // One that fails while it is idle has lost nothing.
  }).on("error", () => {});
  return { threads, whenFree: pLimit(size) };
}

/** The process has one of each, however many cores it runs. */
const [ordinary, heavy] = [crewOf(WORKERS, IDLE_WORKER_MS), crewOf(1, IDLE_HEAVY_WORKER_MS)];

export class Pool {
  readonly #lanes = new Map<string, LimitFunction>();
  readonly #inPlace: (() => void)[] = [];
  #bytesInPlace = 0;

  constructor(private readonly log: Log) {}

  /** Throws the task's own `Problem`, or a 503 if its worker was lost. */
  run<Input, Output>(task: Task<Input, Output>, input: Input, { lane, bytes }: Load): Promise<Output> {
    if (bytes > MAX_BYTES_IN_PLACE || this.#bytesInPlace + bytes > MAX_BYTES_WAITING_IN_PLACE)
      return this.#runInWorker(task, input, { lane, bytes });
    this.#bytesInPlace += bytes;
    return new Promise((resolve, reject) => {
      const waiting = this.#inPlace.push(() => {
        this.#bytesInPlace -= bytes;
        try {
          resolve(task.work(input));
        } catch (error) {
          reject(error);
        }
      });
      if (waiting === 1) setImmediate(this.#workInPlace);
    });
  }

  /** Once all that has arrived is read: a halt among it goes first, and like work runs quicker back to back. */
  readonly #workInPlace = (): void => {
    const until = performance.now() + MAX_TURN_MS;
    while (this.#inPlace.length > 0 && performance.now() < until) this.#inPlace.shift()?.();
    if (this.#inPlace.length > 0) setImmediate(this.#workInPlace);
  };

  async #runInWorker<Input, Output>(task: Task<Input, Output>, input: Input, { lane, bytes }: Load): Promise<Output> {
    const isHeavy = bytes > MAX_ORDINARY_BYTES;
    const [{ threads, whenFree }, key] = [isHeavy ? heavy : ordinary, `${isHeavy} ${lane}`];
    const inTurn = this.#lanes.get(key) ?? pLimit(isHeavy ? 1 : WORKERS - 1);
    this.#lanes.set(key, inTurn);
    try {
      return outputOf(await inTurn(() => whenFree(() => this.#send(threads, task, input))));
    } finally {
      if (inTurn.activeCount + inTurn.pendingCount === 0) this.#lanes.delete(key);
    }
  }

  async #send<Input, Output>(workers: Piscina, { file }: Task<Input, Output>, input: Input) {
    const filename = join(PACKAGE_ROOT, "dist", "workers", `${file}.js`);
    const { value, transferList } = await transferable(input);
    try {
      return await workers.run(value, { filename, transferList, signal: AbortSignal.timeout(TASK_TIMEOUT_MS) });
    } catch (cause) {
      this.log.error({ err: cause, task: file }, "A worker failed");
      const message = "The worker that was reading this failed. Nothing was recorded; try again.";
      throw new Problem(503, "worker_failed", message, { retryAfterSeconds: 1, cause });
    }
  }
}
