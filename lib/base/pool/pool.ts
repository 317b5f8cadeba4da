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

/** Two at the least, so that one sender never has them all. Each may need a few hundred megabytes for a while. */
const WORKERS = Math.min(Math.max(availableParallelism(), 2), 4);
const MAX_WORKER_HEAP_MB = 1024;
const IDLE_WORKER_MS = 60_000;
/** The main thread goes first when both want the processor. */
const WORKER_NICENESS = 10;
/** Far more than the slowest legal body takes. The worker is then ended. */
const TASK_TIMEOUT_MS = 60_000;

/** The trip to a worker costs more than the work on this much. */
const MAX_BYTES_IN_PLACE = 16 * 1024;
/** Many small inputs add up, so each turn of the event loop takes only this much of them. */
const MAX_BYTES_IN_PLACE_PER_TURN = 96 * 1024;

export interface Load {
  /** Whose work it is. Lanes take turns. */
  lane: string;
  /** The size of the input. */
  bytes: number;
}

export class Pool {
  readonly #lanes = new Map<string, LimitFunction>();
  readonly #workers = new Piscina({
    minThreads: 0,
    maxThreads: WORKERS,
    idleTimeout: IDLE_WORKER_MS,
    niceIncrement: WORKER_NICENESS,
    resourceLimits: { maxOldGenerationSizeMb: MAX_WORKER_HEAP_MB },
    // A worker that waits on atomics collects no garbage meanwhile.
    atomics: "disabled",
    recordTiming: false,
  });
  #bytesThisTurn = 0;

  constructor(private readonly log: Log) {
    this.#workers.on("error", (error) => log.error({ err: error }, "An idle worker failed"));
  }

  get threads() {
    return this.#workers.threads;
  }

  /** Throws the task's own `Problem`, or a 503 if its worker was lost. */
  async run<Input, Output>(task: Task<Input, Output>, input: Input, { lane, bytes }: Load): Promise<Output> {
    if (this.#takesInPlace(bytes)) return task.work(input);
    const inTurn = this.#lanes.get(lane) ?? pLimit(WORKERS - 1);
    this.#lanes.set(lane, inTurn);
    try {
      return outputOf(await inTurn(() => this.#send(task, input)));
    } finally {
      if (inTurn.activeCount + inTurn.pendingCount === 0) this.#lanes.delete(lane);
    }
  }

  close(): Promise<void> {
    return this.#workers.destroy();
  }

  #takesInPlace(bytes: number): boolean {
    if (bytes > MAX_BYTES_IN_PLACE || this.#bytesThisTurn + bytes > MAX_BYTES_IN_PLACE_PER_TURN) return false;
    if (this.#bytesThisTurn === 0) {
      setImmediate(() => {
        this.#bytesThisTurn = 0;
      });
    }
    this.#bytesThisTurn += bytes;
    return true;
  }

  async #send<Input, Output>({ file }: Task<Input, Output>, input: Input) {
    const filename = join(PACKAGE_ROOT, "dist", "workers", `${file}.js`);
    const { value, transferList } = await transferable(input);
    try {
      return await this.#workers.run(value, { filename, transferList, signal: AbortSignal.timeout(TASK_TIMEOUT_MS) });
    } catch (cause) {
      this.log.error({ err: cause, task: file }, "A worker failed");
      const message = "The worker that was reading this failed. Nothing was recorded; try again.";
      throw new Problem(503, "worker_failed", message, { retryAfterSeconds: 1, cause });
    }
  }
}
