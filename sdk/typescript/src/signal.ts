import { HaltedError, UnreachableError } from "./errors.js";
import { readEvents } from "./events.js";
import { isFinal, pause, refusalOf, retryDelayMs, type Transport } from "./transport.js";

export interface SignalledHalt {
  id: string;
  reason: string;
  drill: boolean;
  /** Present when it covers only these runs. */
  runs?: string[];
}

export interface Stoppable {
  readonly id: string;
  stop(error: HaltedError): void;
}

/** Listens to the kill switch on behalf of every open run of one instance. */
export class SignalListener {
  readonly #runs = new Set<Stoppable>();
  readonly #closed = new AbortController();
  #listening: Promise<void> | undefined;

  constructor(
    private readonly transport: Transport,
    private readonly instance: string,
  ) {}

  watch(run: Stoppable): void {
    this.#runs.add(run);
    this.#listening ??= this.#listen();
  }

  forget(run: Stoppable): void {
    this.#runs.delete(run);
  }

  async close(): Promise<void> {
    this.#closed.abort();
    await this.#listening;
  }

  async #listen(): Promise<void> {
    const { signal } = this.#closed;
    for (let attempt = 0; !signal.aborted; attempt++) {
      try {
        const response = await this.transport.open(
          "GET",
          `/v1/signal?instance=${encodeURIComponent(this.instance)}`,
          signal,
        );
        if (!response.ok || !response.body) throw await refusalOf(response);
        for await (const { event, data } of readEvents(response.body)) {
          attempt = 0;
          if (event === "state") this.#obey((JSON.parse(data) as { halts: SignalledHalt[] }).halts);
        }
      } catch (error) {
        if (isFinal(error)) for (const run of this.#runs) run.stop(new UnreachableError(error.message, error));
      }
      await pause(retryDelayMs(attempt), signal);
    }
  }

  #obey(halts: SignalledHalt[]): void {
    for (const run of this.#runs) {
      const halt = halts.find(({ runs }) => runs?.includes(run.id) ?? true);
      if (halt) run.stop(new HaltedError("kill_switch", `Halted: ${halt.reason}`, { halt }));
    }
  }
}
