import { EventEmitter, once } from "node:events";
import { setImmediate, setTimeout as sleep } from "node:timers/promises";
import { SECOND_MS } from "@/lib/base/time";

export const HISTORY_SECONDS = 14 * 60;

/** The demo's time, for its server and its agents. It starts in the past, where a second takes only as long as its work. */
export class DemoClock {
  readonly #ticks = new EventEmitter();
  #seconds = 0;

  readonly now = (): number => Date.now() - Math.max(0, HISTORY_SECONDS - this.#seconds) * SECOND_MS;

  /** It rejects when the signal fires. */
  async wait(seconds: number, signal?: AbortSignal): Promise<void> {
    for (const until = this.#seconds + seconds; this.#seconds < until; ) await once(this.#ticks, "tick", { signal });
  }

  /** Goes to a second of the history, each time that all the players are waiting. */
  async hurryTo(second: number, players: number): Promise<void> {
    while (this.#seconds < second) {
      if (this.#ticks.listenerCount("tick") < players) await sleep(1);
      else await this.#tick();
    }
  }

  /** From here on, a second takes a second. */
  keepTime(): void {
    setInterval(() => void this.#tick(), SECOND_MS).unref();
  }

  async #tick(): Promise<void> {
    this.#seconds += 1;
    this.#ticks.emit("tick");
    await setImmediate();
  }
}
