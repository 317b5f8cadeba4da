import { Worker } from "node:worker_threads";
import { workerFile } from "../package-root";
import { DatabaseFailure } from "./errors";
import { type Answer, type Call, errorOf, type Request } from "./sqlite-calls";

/** Rows only pass through, so a larger nursery would just hold more garbage. */
const NURSERY_MB = 4;

/** Starting a thread costs far more than opening a connection, so those of closed stores are used again. */
const spareWorkers: Worker[] = [];
const MAX_SPARE_WORKERS = 4;

const startWorker = () =>
  new Worker(workerFile("sqlite-connection"), {
    execArgv: [],
    resourceLimits: { maxYoungGenerationSizeMb: NURSERY_MB },
  });

/** A connection on a thread of its own. If the thread is lost, what was in flight fails, and the next call starts another. */
export class SqliteThread {
  readonly #waiting = new Map<number, { resolve(result: unknown): void; reject(error: unknown): void }>();
  #lastId = 0;
  #worker: Worker | undefined;
  #opened: Promise<unknown> | undefined;
  #isClosed = false;

  constructor(private readonly dataFolder: string) {}

  open(): Promise<unknown> {
    this.#opened ??= this.#post([{ do: "open", dataFolder: this.dataFolder }]).catch((error) => {
      this.#release();
      throw error;
    });
    return this.#opened;
  }

  async send(calls: Call[], transaction?: number): Promise<unknown> {
    if (this.#isClosed) throw new DatabaseFailure("The store is closed.");
    await this.open();
    return this.#post(calls, transaction);
  }

  async close(): Promise<void> {
    const closed = this.#opened && !this.#isClosed && this.send([{ do: "close" }]);
    this.#isClosed = true;
    if (closed) await closed.finally(() => this.#release());
  }

  #post(calls: Call[], transaction?: number): Promise<unknown> {
    this.#worker ??= (spareWorkers.pop() ?? startWorker())
      .on("message", this.#onAnswer)
      .on("error", this.#onLoss)
      .on("exit", this.#onLoss);
    const request: Request = { id: ++this.#lastId, transaction, calls };
    this.#worker.postMessage(request);
    // An open store alone keeps no process alive.
    if (this.#waiting.size === 0) this.#worker.ref();
    return new Promise((resolve, reject) => this.#waiting.set(request.id, { resolve, reject }));
  }

  readonly #onAnswer = ({ id, result, failure }: Answer): void => {
    const waiting = this.#waiting.get(id);
    this.#waiting.delete(id);
    if (this.#waiting.size === 0) this.#worker?.unref();
    if (failure) waiting?.reject(errorOf(failure));
    else waiting?.resolve(result);
  };

  readonly #onLoss = (cause?: unknown): void => {
    this.#worker?.off("message", this.#onAnswer).off("error", this.#onLoss).off("exit", this.#onLoss).unref();
    [this.#worker, this.#opened] = [undefined, undefined];
    for (const { reject } of this.#waiting.values())
      reject(new DatabaseFailure("The thread that held the connection ended.", { cause }));
    this.#waiting.clear();
  };

  #release(): void {
    const [worker, isIdle] = [this.#worker, this.#waiting.size === 0];
    this.#onLoss();
    if (worker && isIdle && spareWorkers.length < MAX_SPARE_WORKERS) spareWorkers.push(worker);
    else void worker?.terminate();
  }
}
