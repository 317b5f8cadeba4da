// What a halt's receipt means for a drill. Nothing here reads or writes the store.

import { SECOND_MS } from "@/lib/base/time";
import type { OpenPermit, Receipt, ReceiptInstance } from "@/lib/features/kill-switch/halts/answers";
import { idOf } from "@/lib/features/kill-switch/instances/identity";
import type { Tested } from "@/lib/ledger/facts";
import type { Cause, VERDICTS } from "./vocabulary";

/** With nobody to stop, a drill waits this long for an instance that is reconnecting, and no longer. */
export const EMPTY_WAIT_MS = 2 * SECOND_MS;
/** A leaf cannot be erased, so it names this many at most. The entry's content names every instance. */
export const MAX_STRAGGLERS_IN_LEAF = 100;

export interface Verdict {
  state: (typeof VERDICTS)[number];
  cause?: Cause;
  tested: Tested[];
}

const wasOpenAt = ({ settledAt }: OpenPermit, at: number): boolean => settledAt === null || settledAt > at;

export function testedBy(receipt: Receipt, deadlineMs: number): Tested[] {
  const deadlineAt = receipt.at + deadlineMs;
  const openTools = new Map<string, Set<string>>();
  for (const { agent, instance, tool } of receipt.openPermits.filter((permit) => wasOpenAt(permit, deadlineAt))) {
    const id = idOf(agent, instance);
    openTools.set(id, (openTools.get(id) ?? new Set()).add(tool));
  }

  function describe(line: ReceiptInstance, state: Tested["state"] = line.state): Tested[] {
    const { agent, instance, stoppedAfterMs = line.hadStoppedAfterMs, joinedAt = receipt.at, finishing = [] } = line;
    if (joinedAt > deadlineAt) return [];
    const inTime = stoppedAfterMs !== undefined && joinedAt + stoppedAfterMs <= deadlineAt;
    const tools = inTime ? [] : [...(openTools.get(idOf(agent, instance)) ?? [])];
    return [
      {
        agent,
        instance,
        state,
        stoppedAfterMs: inTime ? stoppedAfterMs : null,
        openTools: tools,
        finishing,
        frozen: line.frozen,
      },
    ];
  }

  return [
    ...receipt.instances.flatMap((line) => describe(line)),
    // One that said goodbye with no work open has ended. Any other is only no longer listed.
    ...receipt.retired
      .filter(({ retiredBy, openPermits, instance }) => instance !== "" && (retiredBy !== "goodbye" || openPermits > 0))
      .flatMap((line) => describe(line, "retired")),
  ];
}

export const stragglersAmong = (tested: Tested[]): Tested[] =>
  tested.filter(({ stoppedAfterMs }) => stoppedAfterMs === null);

/** No process answers for such a permit, so only its act shows that the work has ended. */
const hasUnnamedWork = ({ openPermits }: Receipt, deadlineAt: number): boolean =>
  openPermits.some((permit) => permit.instance === null && permit.interruptible && wasOpenAt(permit, deadlineAt));

/** Undefined while it is too early to say. */
export function verdictOn(receipt: Receipt, deadlineMs: number, now: number): Verdict | undefined {
  const tested = testedBy(receipt, deadlineMs);
  const stragglers = stragglersAmong(tested);
  const deadlineAt = receipt.at + deadlineMs;
  const releasedEarly = receipt.releasedAt !== null && receipt.releasedAt < deadlineAt;
  const inconclusive = (cause: Cause): Verdict => ({ state: "inconclusive", cause, tested });

  if (tested.length === 0)
    return releasedEarly || now >= receipt.at + Math.min(deadlineMs, EMPTY_WAIT_MS)
      ? inconclusive("no_instances")
      : undefined;
  if (stragglers.length === 0 && !hasUnnamedWork(receipt, deadlineAt)) return { state: "passed", tested };
  if (releasedEarly) return inconclusive("released_early");
  if (stragglers.length === 0) return now < deadlineAt ? undefined : inconclusive("unnamed_work");
  const stillHalted = stragglers.filter(({ state }) => state !== "resumed");
  if (stillHalted.length === 0) return inconclusive("released_early");
  if (now < deadlineAt) return undefined;
  return stillHalted.every(({ state }) => state === "retired") ? inconclusive("retired") : { state: "failed", tested };
}

export const stopTimesOf = (tested: Tested[]): number[] =>
  tested.flatMap(({ stoppedAfterMs }) => stoppedAfterMs ?? []).sort((a, b) => a - b);

export const medianOf = (sorted: number[]): number | null => sorted[Math.ceil(sorted.length / 2) - 1] ?? null;
