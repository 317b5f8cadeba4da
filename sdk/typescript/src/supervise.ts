import { Checksix, type ChecksixOptions } from "./client.js";
import { ChecksixError, DeniedError, HaltedError } from "./errors.js";
import type { Run, RunOptions, ToolContext } from "./run.js";
import type { Content, DecideOptions, ObserveOptions, OrientOptions, RespondOptions } from "./types.js";

/** A denied observation or orientation uses no cycle, so the cycle limit would never end such a loop. */
const MAX_DENIALS_IN_A_ROW = 10;

export type Decision<Args = unknown> = DecideOptions & { tool: string; args: Args; interruptible?: boolean };

/** Returned from `decide` to end the run, with or without a last word. */
export type Finish = RespondOptions & { done: true; response?: Content };

/** How the previous cycle ended. `error` is what the tool threw, a `DeniedError`, or the `HaltedError` of a drill that cut it short. */
export type LastCycle<Args, Result> = { decision?: Decision<Args> } & (
  | { ok: true; result: Result }
  | { ok: false; error: unknown }
);

export interface Cycle<Args, Result> {
  /** From 1. */
  cycle: number;
  run: Run;
  signal: AbortSignal;
  last?: LastCycle<Args, Result>;
  /** Adds to the report of the stage in progress: an observation's source, or an orientation's model and usage. */
  describe(details: ObserveOptions | OrientOptions): void;
}

type Awaitable<Value> = Value | Promise<Value>;

export interface Loop<Observation extends Content, Orientation extends Content, Args, Result> extends ChecksixOptions {
  /** An instance to share between runs. Without it, one is opened for this run and closed after it. */
  client?: Checksix;
  run?: RunOptions;
  observe(cycle: Cycle<Args, Result>): Awaitable<Observation>;
  orient(observation: Observation, cycle: Cycle<Args, Result>): Awaitable<Orientation>;
  decide(orientation: Orientation, cycle: Cycle<Args, Result>): Awaitable<Decision<Args> | Finish>;
  act(decision: Decision<Args>, context: ToolContext): Awaitable<Result>;
}

export interface Finished {
  run: string;
  cycles: number;
  response?: Content;
}

/**
 * Runs observe, orient, decide and act until `decide` returns `{ done: true }`. A halt throws a `HaltedError`.
 * A drill only pauses it: the next cycle starts from `observe`, and no tool is repeated unless `decide` asks again.
 */
export async function supervise<Observation extends Content, Orientation extends Content, Args, Result>(
  loop: Loop<Observation, Orientation, Args, Result>,
): Promise<Finished> {
  const client = loop.client ?? new Checksix(loop);
  const run = client.run(loop.run);
  try {
    let last: LastCycle<Args, Result> | undefined;
    for (let cycle = 1, denials = 0; ; cycle++) {
      await run.sitOutDrill();
      const ended: Finish | LastCycle<Args, Result> = await runCycle(loop, run, cycle, last);
      if ("done" in ended) return { run: run.id, cycles: cycle - 1, response: ended.response };
      last = ended;
      denials = !ended.ok && ended.error instanceof DeniedError ? denials + 1 : 0;
      if (!ended.ok && denials >= MAX_DENIALS_IN_A_ROW) throw ended.error;
    }
  } finally {
    run.end();
    if (!loop.client) await client.close();
  }
}

async function runCycle<Observation extends Content, Orientation extends Content, Args, Result>(
  loop: Loop<Observation, Orientation, Args, Result>,
  run: Run,
  cycle: number,
  last: LastCycle<Args, Result> | undefined,
): Promise<Finish | LastCycle<Args, Result>> {
  const { signal } = run;
  const contextFor = (details: object): Cycle<Args, Result> => ({
    cycle,
    run,
    signal,
    last,
    describe: (more) => Object.assign(details, more),
  });
  const [observed, oriented] = [{}, {}];
  let decision: Decision<Args> | undefined;
  // A halt during an earlier step ends the cycle, even if it was released since.
  const stage = <Value>(work: () => Awaitable<Value>): Promise<Value> => {
    signal.throwIfAborted();
    return run.track(work);
  };
  try {
    const observation = await stage(() => loop.observe(contextFor(observed)));
    await run.observe(observation, observed);
    const orientation = await stage(() => loop.orient(observation, contextFor(oriented)));
    await run.orient(orientation, oriented);
    const chosen = await stage(() => loop.decide(orientation, contextFor({})));
    if ("done" in chosen) {
      const { done, response, ...options } = chosen;
      if (response !== undefined) await run.respond(response, options);
      return chosen;
    }
    decision = chosen;
    const { tool, args, ...options } = chosen;
    return {
      decision,
      ok: true,
      result: await run.call(tool, args, (_args, context) => loop.act(chosen, context), options),
    };
  } catch (error) {
    // A cycle that a drill cut short before it decided has done nothing, so `last` stays as it was.
    if (error instanceof HaltedError && error.drill) return decision || !last ? { decision, ok: false, error } : last;
    const toolFailed = decision !== undefined && !(error instanceof ChecksixError);
    if (toolFailed || error instanceof DeniedError) return { decision, ok: false, error };
    throw error;
  }
}
