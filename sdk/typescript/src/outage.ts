import { isFinal } from "./errors.js";
import { STEPS_PATH, type Transport } from "./transport.js";
import type { StepBody } from "./types.js";

/** How long a request waits once Checksix is known to be away, or when the agent would go on regardless. */
export const SHORT_PATIENCE_MS = 1500;
/** A watched agent asks again this often during an outage, and spends no time on the steps between. */
const ASK_AGAIN_MS = 5000;
const MAX_KEPT_ACTS = 1000;

interface Gap {
  id: string;
  fromMs: number;
  toMs: number;
  steps: number;
  toolCalls: number;
}

/** What an instance owes the server after an outage: the acts that it could not report, and the gap in its record. */
export class Outage {
  readonly #acts: StepBody[] = [];
  readonly #gaps: Gap[] = [];
  #open: Gap | undefined;
  #askAgainAtMs = 0;
  #reporting: Promise<void> | undefined;

  constructor(
    private readonly transport: Transport,
    private readonly instance: string,
  ) {}

  get worthAsking(): boolean {
    return performance.now() >= this.#askAgainAtMs;
  }

  failed(): void {
    this.#askAgainAtMs = performance.now() + ASK_AGAIN_MS;
  }

  /** An unreported act would leave its permit open for ever. */
  keep(act: StepBody): void {
    if (this.#acts.length < MAX_KEPT_ACTS) this.#acts.push(act);
  }

  skip({ stage }: StepBody): void {
    const now = performance.now();
    this.#open ??= { id: crypto.randomUUID(), fromMs: now, toMs: now, steps: 0, toolCalls: 0 };
    this.#open.toMs = now;
    this.#open.steps += 1;
    if (stage === "decide") this.#open.toolCalls += 1;
  }

  /** The server has answered something. */
  over(): Promise<void> {
    this.#askAgainAtMs = 0;
    return this.report();
  }

  report(): Promise<void> {
    if (this.#open && this.#gaps.length === 0) {
      this.#gaps.push(this.#open);
      this.#open = undefined;
    }
    if (this.#acts.length + this.#gaps.length === 0) return Promise.resolve();
    this.#reporting ??= this.#send()
      // What is left goes with the next heartbeat.
      .catch(() => {})
      .finally(() => {
        this.#reporting = undefined;
      });
    return this.#reporting;
  }

  async #send(): Promise<void> {
    const post = (path: string, body: object) =>
      this.transport.call("POST", path, { body, patienceMs: SHORT_PATIENCE_MS }).catch((error) => {
        if (!isFinal(error)) throw error;
      });
    for (; this.#acts[0]; this.#acts.shift()) await post(STEPS_PATH, this.#acts[0]);
    for (; this.#gaps[0]; this.#gaps.shift()) {
      const { fromMs, toMs, ...counts } = this.#gaps[0];
      const times = { durationMs: Math.round(toMs - fromMs), endedAgoMs: Math.round(performance.now() - toMs) };
      await post(`/v1/instances/${encodeURIComponent(this.instance)}/gaps`, { ...counts, ...times });
    }
  }
}
