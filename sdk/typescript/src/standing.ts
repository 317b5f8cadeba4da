import { setMaxListeners } from "node:events";
import { awakeMs } from "./clock.js";
import type { HaltedError } from "./errors.js";

function newController(): AbortController {
  const controller = new AbortController();
  // A run may have any number of tools waiting on its signal.
  setMaxListeners(0, controller.signal);
  return controller;
}

export interface Work {
  /** The name of its tool, if a drill lets it finish. */
  finishing?: string;
}

/** Whether a run may go on, and what it has in flight. */
export class Standing {
  readonly work = new Set<Work>();
  /** Permits that the program took with `decide` and has not yet reported on. */
  readonly permits = new Set<string>();
  /** When the server last answered one of its steps, on the monotonic clock. */
  answeredAtMs = awakeMs();
  ended = false;
  #any = newController();
  #real = newController();
  #stoppage: HaltedError | undefined;
  #waiting: (() => void)[] = [];

  constructor(readonly run: string) {}

  get signal(): AbortSignal {
    return this.#any.signal;
  }

  /** Like `signal`, but a drill does not fire it. */
  get realSignal(): AbortSignal {
    return this.#real.signal;
  }

  get stoppage(): HaltedError | undefined {
    return this.#stoppage;
  }

  get busy(): boolean {
    return this.work.size > 0 || this.permits.size > 0;
  }

  stop(error: HaltedError): void {
    // Keep the strongest cause: a real halt, then an outage, then a drill.
    const weaker = error.drill || error.reason === "supervisor_unreachable";
    if (!this.#stoppage || this.#stoppage.drill || !weaker) this.#stoppage = error;
    if (!error.drill) this.#real.abort(error);
    this.#any.abort(error);
  }

  /** Work that was aborted stays aborted. Only new work gets the new signals. */
  lift(): void {
    if (!this.#stoppage) return;
    this.#stoppage = undefined;
    this.#any = newController();
    if (this.#real.signal.aborted) this.#real = newController();
    for (const wake of this.#waiting.splice(0)) wake();
  }

  lifted(): Promise<void> {
    return this.#stoppage ? new Promise((resolve) => this.#waiting.push(resolve)) : Promise.resolve();
  }
}
