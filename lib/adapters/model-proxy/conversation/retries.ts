// Two requests with the same words are two tasks, unless the first got no answer and the second is its retry.

import type { Memos } from "@/lib/adapters/memos";
import { DAY_MS, MINUTE_MS } from "@/lib/base/time";
import type { Core } from "@/lib/features/core";
import type { AgentCaller } from "@/lib/features/fleet/people/caller";
import { runsHaltedSince, stoppageOfRun } from "@/lib/pipeline/run-stoppage";

/** How many requests with the very same words are kept apart. */
const MAX_SAME_WORDS = 64;
/** For this long after a halt has cut a request, the same words are that request again. */
export const RESEND_MS = MINUTE_MS;
const LIFETIMES_MS = { asking: DAY_MS, failed: 10 * MINUTE_MS, held: DAY_MS, halted: RESEND_MS };

type State = keyof typeof LIFETIMES_MS;
/** Why a request got no answer. */
export type Setback = Exclude<State, "asking">;

interface Attempt {
  run: string;
  state: State;
  at: number;
}

/** The requests with one wording that have had no answer. */
export class Retries {
  /**
   * A `retry` takes over the run of a request that got no answer. A `resend` repeats one that a halt cut less than a
   * minute ago. It meets that halt and is not listed, or each resend would begin the minute again.
   */
  #standing: "new" | "listed" | "retry" | "resend" = "new";

  constructor(
    private readonly core: Core,
    private readonly caller: AgentCaller,
    private readonly memos: Memos,
    readonly key: string,
  ) {}

  get isRetry(): boolean {
    return this.#standing === "retry";
  }

  /** The run of the request that this one repeats, if any. `known` holds the memo of `key`. */
  async repeated(known: Map<string, unknown>): Promise<string | undefined> {
    const attempts = this.#current(known.get(this.key) as Attempt[] | undefined);
    // While a halt stands, every resend meets it. If one took the run up, the next would get a new run and carry on.
    const cut = await this.#cutByHalt(attempts);
    if (cut) this.#standing = "resend";
    if (cut || attempts.every(({ state }) => state === "asking")) return cut;
    let taken: Attempt | undefined;
    await this.#revise((all) => {
      taken = all.findLast(({ state }) => state !== "asking");
      return taken ? this.#with(all, taken.run, "asking") : all;
    });
    if (taken) this.#standing = "retry";
    return taken?.run;
  }

  /** Noted ahead of the answer, since a core that a halt finds cut off from its store can note nothing. */
  async begin(run: string): Promise<void> {
    if (this.#standing !== "new") return;
    this.#standing = "listed";
    await this.#revise((all) => this.#with(all, run, "asking"));
  }

  /** With no setback, the same words are a new task from now on. */
  async end(run: string, setback?: Setback): Promise<void> {
    if (this.#standing === "new" || this.#standing === "resend") return;
    await this.#revise((all) => (setback ? this.#with(all, run, setback) : all.filter((one) => one.run !== run)));
  }

  async #cutByHalt(attempts: Attempt[]): Promise<string | undefined> {
    if (attempts.length === 0) return undefined;
    const { core, caller } = this;
    const halted = new Set(await runsHaltedSince(core, caller, core.now() - RESEND_MS));
    for (const { run, state } of attempts.toReversed())
      if (halted.has(run) || (state === "halted" && (await stoppageOfRun(core, caller, run)))) return run;
    return undefined;
  }

  #current(attempts: Attempt[] = []): Attempt[] {
    return attempts.filter(({ state, at }) => at + LIFETIMES_MS[state] > this.core.now());
  }

  #with(attempts: Attempt[], run: string, state: State): Attempt[] {
    const others = attempts.filter((one) => one.run !== run);
    return [...others, { run, state, at: this.core.now() }].slice(-MAX_SAME_WORDS);
  }

  #revise(change: (attempts: Attempt[]) => Attempt[]): Promise<void> {
    return this.memos.revise<Attempt[]>([this.key], (attempts) => change(this.#current(attempts)), DAY_MS);
  }
}
