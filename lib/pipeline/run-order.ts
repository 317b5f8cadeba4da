// Preparing takes longer for some steps than for others, yet those of one run must be written as they came.
import type { Core, Service } from "@/lib/features/core";
import type { Tx } from "@/lib/ledger/transaction";

interface PreparedWrite<Result> {
  bytes?: number;
  /** Under the lock: whether what it was prepared from has changed since. It is then prepared again. */
  isStale?(tx: Tx): Promise<boolean>;
  write(tx: Tx): Promise<Result>;
}

interface Turn {
  queued: Promise<unknown>;
  settled: Promise<unknown>;
  /** It has left the writer's queue to be prepared again, so those behind it must leave too. */
  isAway: boolean;
}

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

  async function queueAfter(stage: "queued" | "settled") {
    const earlier = ahead.length > 0 ? Promise.allSettled(ahead.map((each) => each[stage])) : undefined;
    // One that fails keeps its place until then too, since the next waits only for it.
    const { bytes, isStale, write } = await (earlier ? prepare(earlier).finally(() => earlier) : prepare(undefined));
    const underLock = async (tx: Tx) => {
      turn.isAway = ahead.some(({ isAway }) => isAway) || (await isStale?.(tx)) === true;
      return turn.isAway ? undefined : { result: await write(tx) };
    };
    return { written: core.writer.writeGrouped(agent, underLock, bytes) };
  }

  async function finish(): Promise<Result> {
    let done = await (await queued).written;
    while (!done) done = await (await queueAfter("settled")).written;
    return done.result;
  }

  const queued = queueAfter("queued");
  const settled = finish().finally(() => {
    turn.isAway = false;
    if (last.get(keyOf(run)) === turn) last.delete(keyOf(run));
  });
  const turn: Turn = { queued, settled, isAway: false };
  last.set(keyOf(run), turn);
  return settled;
}
