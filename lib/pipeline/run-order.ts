// Preparing takes longer for some steps than for others, yet those of one run must be written as they came.
import type { Core, Service } from "@/lib/features/core";
import { type Errand, isErrand } from "@/lib/features/runs/errand";
import type { Tx } from "@/lib/ledger/transaction";

interface PreparedWrite<Result> {
  bytes?: number;
  /** If it gives an errand, it has changed nothing. It is prepared again once that is done. */
  write(tx: Tx): Promise<Result | Errand>;
}

interface Turn {
  queued: Promise<unknown>;
  settled: Promise<unknown>;
  /** It has left the writer's queue to be prepared again, so those behind it must leave too. */
  isAway: boolean;
  /** How often it has left. One that was prepared meanwhile did not see it, even if it is back. */
  departures: number;
}

/** For a write that has nothing to do outside the lock but that. */
export const prepareAgain: Errand = async () => {};

/** The latest turn of each run that has one in flight. */
const lastTurns: Service<Map<string, Turn>> = { create: () => new Map() };

/**
 * Queues a write behind the earlier ones of the run and of its parent. `prepare` runs at once, and is given what
 * settles when those are with the writer.
 */
export async function writeInOrder<Result>(
  core: Core,
  agent: string,
  { run, parentRun }: { run?: string; parentRun?: string },
  prepare: (earlierQueued: Promise<unknown> | undefined) => Promise<PreparedWrite<Result>>,
): Promise<Result> {
  const last = core.service(lastTurns);
  const keyOf = (name = "") => `${agent}\0${name}`;
  const ahead = [run, parentRun].flatMap((name) => (name !== undefined && last.get(keyOf(name))) || []);

  function leave(): void {
    turn.isAway = true;
    turn.departures += 1;
  }

  async function queueAfter(stage: "queued" | "settled") {
    const earlier = ahead.length > 0 ? Promise.allSettled(ahead.map((each) => each[stage])) : undefined;
    const completed = ahead.map(({ isAway, departures }) => departures - Number(isAway));
    const hasAnyLeft = () => stage === "queued" && ahead.some(({ departures }, at) => departures !== completed[at]);
    // One that fails keeps its place until then too, since the next waits only for it.
    const { bytes, write } = await (earlier ? prepare(earlier).finally(() => earlier) : prepare(undefined));
    const underLock = async (tx: Tx) => {
      const done = hasAnyLeft() ? prepareAgain : await write(tx);
      if (isErrand(done)) leave();
      else turn.isAway = false;
      return done;
    };
    return { written: core.writer.writeGrouped(agent, underLock, bytes) };
  }

  async function finish(): Promise<Result> {
    try {
      let done = await (await queued).written;
      while (isErrand(done)) {
        await done(core);
        done = await (await queueAfter("settled")).written;
      }
      return done;
    } catch (error) {
      // Those behind it know nothing of those ahead, which may yet leave.
      if (ahead.length > 0) leave();
      await Promise.allSettled(ahead.map((earlier) => earlier.settled));
      throw error;
    }
  }

  const queued = queueAfter("queued");
  const settled = finish().finally(() => {
    turn.isAway = false;
    if (last.get(keyOf(run)) === turn) last.delete(keyOf(run));
  });
  const turn: Turn = { queued, settled, isAway: false, departures: 0 };
  last.set(keyOf(run), turn);
  return settled;
}
