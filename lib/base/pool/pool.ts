// Work that grows with what someone sent leaves the thread that serves halts and signals.
import { availableParallelism } from "node:os";
import pLimit from "p-limit";
import type { Piscina } from "piscina";
import { Lanes } from "../lanes";
import type { Log } from "../log";
import { workerFile } from "../package-root";
import { Problem } from "../problem";
import { transferable } from "./bytes";
import { outputOf, type Task } from "./task";
import { backgroundThreads } from "./threads";

/** Two at the least, so that one sender never has them all. */
const WORKERS = Math.min(Math.max(availableParallelism(), 2), 4);
/** The densest step needs about 400. The higher it is, the more garbage V8 lets gather. */
const MAX_WORKER_HEAP_MB = 640;
const NURSERY_MB = 24;
/** A model may think for a minute, and its reply should not then wait for a worker to start. */
const IDLE_WORKER_MS = 90_000;
const IDLE_HEAVY_WORKER_MS = 10_000;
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
  /** The time that a byte takes, against the scanning of a step. It saves no memory, so it picks no worker. */
  weight?: number;
}

/** An input is copied only when a worker is free for it. */
function crewOf(size: number, idleTimeout: number) {
  const resourceLimits = { maxOldGenerationSizeMb: MAX_WORKER_HEAP_MB, maxYoungGenerationSizeMb: NURSERY_MB };
  return { threads: backgroundThreads({ maxThreads: size, idleTimeout, resourceLimits }), whenFree: pLimit(size) };
}

/** The process has one of each, however many cores it runs. */
const CREWS = { ordinary: crewOf(WORKERS, IDLE_WORKER_MS), heavy: crewOf(1, IDLE_HEAVY_WORKER_MS) };

export class Pool {
  readonly #lanes = { ordinary: new Lanes(WORKERS - 1), heavy: new Lanes(1) };
  readonly #inPlace: (() => void)[] = [];
  #bytesInPlace = 0;

  constructor(private readonly log: Log) {}

  /** Throws the task's own `Problem`, or a 503 if its worker was lost. */
  run<Input, Output>(task: Task<Input, Output>, input: Input, load: Load): Promise<Output> {
    const bytes = load.bytes * (load.weight ?? 1);
    if (bytes > MAX_BYTES_IN_PLACE || this.#bytesInPlace + bytes > MAX_BYTES_WAITING_IN_PLACE)
      return this.#runInWorker(task, input, load);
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
    const crew = bytes > MAX_ORDINARY_BYTES ? "heavy" : "ordinary";
    const { threads, whenFree } = CREWS[crew];
    return outputOf(await this.#lanes[crew].run(lane, () => whenFree(() => this.#send(threads, task, input))));
  }

  async #send<Input, Output>(workers: Piscina, { file }: Task<Input, Output>, input: Input) {
    const filename = workerFile(file);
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
