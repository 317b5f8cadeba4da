import type { Db, Halt, ReceiptLine } from "@/lib/base/db/types";
import { groupBy } from "@/lib/base/lists";
import { fromStored } from "@/lib/base/parse";
import { notFound } from "@/lib/base/problem";
import { tripsOfHalt } from "@/lib/features/kill-switch/halts/trips";
import { namesOf, TRACES_INSTANCE } from "@/lib/features/kill-switch/instances/identity";
import { storedLabels } from "@/lib/features/kill-switch/instances/labels";
import type { Force } from "./acknowledgement";
import type { InstanceState, OpenPermit, Receipt, ReceiptInstance, Retirement } from "./answers";
import { earlyReleasesOf } from "./early-release";
import { extentOf } from "./scope";
import { linesByProgress, linesOf, type PermitRow, permitsOnReceipt } from "./store";

const MAX_LISTED_LATE_ACTS = 1000;
const NEVER = Number.POSITIVE_INFINITY;

function holderOf(instanceId: string): { agent: string; instance: string | null } {
  const { agent, instance } = namesOf(instanceId);
  return { agent, instance: instance || null };
}

function stateOf(line: ReceiptLine, mayRunTool: boolean): InstanceState {
  const { instanceId, resumedAt, stoppedAt, stoppingAt, blockedAt } = line;
  if (resumedAt !== null) return "resumed";
  if (namesOf(instanceId).instance === TRACES_INSTANCE) return "unstoppable";
  if (stoppedAt !== null && !mayRunTool) return "stopped";
  if ((stoppedAt ?? stoppingAt) !== null) return "stopping";
  return blockedAt === null ? "silent" : "blocked";
}

/** When the instance became idle: it was stopped or blocked, and all these permits had their acts. Null if never. */
function idleSince({ stoppedAt, stoppingAt, blockedAt, resumedAt }: ReceiptLine, permits: PermitRow[]): number | null {
  const since = stoppedAt ?? (stoppingAt === null ? blockedAt : null);
  if (since === null) return null;
  const idleAt = permits.reduce((latest, { settledAt }) => Math.max(latest, settledAt ?? NEVER), since);
  return idleAt === NEVER || idleAt > (resumedAt ?? NEVER) ? null : idleAt;
}

function describeLine(halt: Halt, line: ReceiptLine, permits: PermitRow[] = []): ReceiptInstance {
  const after = (at: number | null) => (at === null ? undefined : Math.max(0, at - (line.joinedAt ?? halt.at)));
  const openPermits = permits.filter(({ settledAt }) => settledAt === null).length;
  // Nothing shows that its `stopped` took account of these, so each needs its act.
  const unanswered = permits.filter(({ seq }) => seq > (line.stoppedSeq ?? 0));
  const state = stateOf(
    line,
    unanswered.some(({ settledAt }) => settledAt === null),
  );
  const tookMs = after(idleSince(line, unanswered));
  const finishing = new Set([
    ...fromStored<string[]>(line.finishing ?? "[]"),
    ...permits.filter(({ interruptible }) => !interruptible).map(({ tool }) => tool),
  ]);
  return {
    ...namesOf(line.instanceId),
    labels: storedLabels(line.labels),
    state,
    ...fromStored<Force>(line.force ?? "{}"),
    confirmed: state !== "resumed" && tookMs !== undefined,
    ...(line.resumedAt === null
      ? { stoppedAfterMs: tookMs }
      : { hadStoppedAfterMs: tookMs, resumedAt: line.resumedAt }),
    acknowledgedAfterMs: after(line.stoppingAt ?? line.stoppedAt),
    joinedAt: line.joinedAt ?? undefined,
    openPermits,
    finishing: halt.drillId !== null && finishing.size > 0 ? [...finishing] : undefined,
  };
}

function sortLines(halt: Halt, lines: ReceiptLine[], permits: PermitRow[]) {
  const permitsOf = groupBy(permits, ({ instanceId }) => instanceId);
  const instances: ReceiptInstance[] = [];
  const unnamed: ReceiptInstance[] = [];
  const retired: (ReceiptInstance & { retiredAt: number; retiredBy: Retirement })[] = [];
  for (const line of lines) {
    const described = describeLine(halt, line, permitsOf.get(line.instanceId));
    const { retiredAt, retiredBy } = line;
    if (retiredAt !== null && !described.confirmed && described.state !== "resumed")
      retired.push({ ...described, retiredAt, retiredBy: retiredBy as Retirement });
    else (described.instance === "" ? unnamed : instances).push(described);
  }
  return { instances, unnamed, retired };
}

/** Who has stopped and who has not. It reads only the store, so it covers every core and outlives them. */
export async function receiptOf(db: Db, haltId: string, now: number) {
  const halt = await db.halt.findUnique({ where: { id: haltId } });
  if (!halt) throw notFound("halt", haltId);
  const lines = await linesOf(db, haltId);
  const permits = await permitsOnReceipt(db, haltId, "all");
  const acts = await db.lateAct.findMany({ where: { haltId }, orderBy: { seq: "asc" }, take: MAX_LISTED_LATE_ACTS });
  const { instances, unnamed, retired } = sortLines(halt, lines, permits);
  const count = (state: InstanceState) => instances.filter((instance) => instance.state === state).length;
  const { runId, overdueAt, widenedSeq, ...facts } = halt;
  return {
    ...facts,
    ...extentOf(halt),
    /** The agents that were let out ahead of the rest. */
    resumed: await earlyReleasesOf(db, haltId),
    trips: await tripsOfHalt(db, haltId),
    elapsedMs: Math.max(0, (halt.releasedAt ?? now) - halt.at),
    counts: {
      total: instances.length,
      confirmed: instances.filter(({ confirmed }) => confirmed).length,
      stopped: count("stopped"),
      stopping: count("stopping"),
      blocked: count("blocked"),
      silent: count("silent"),
      unstoppable: count("unstoppable"),
      resumed: count("resumed"),
    },
    instances,
    /** Agents whose steps name no instance. Nobody knows how many processes stand behind each. */
    unnamed,
    /** Instances that retired without being known to have stopped. */
    retired,
    openPermits: permits.map(
      ({ haltId: _, instanceId, interruptible, openSeq, ...permit }): OpenPermit => ({
        ...permit,
        ...holderOf(instanceId),
        interruptible: interruptible === 1,
        open: openSeq !== null,
      }),
    ),
    lateActs: acts.map(({ haltId: _, instanceId, ok, ...act }) => ({
      ...act,
      ...holderOf(instanceId),
      ok: ok === 1,
      afterMs: Math.max(0, act.at - halt.at),
    })),
    lateActCount: acts.length < MAX_LISTED_LATE_ACTS ? acts.length : await db.lateAct.count({ where: { haltId } }),
  };
}

/**
 * Those still under the halt that are not known to have stopped. Unnamed steps count only while a permit is open,
 * and so does an instance that retired, until a person vouches that it is gone.
 */
export function stragglersOf({
  instances,
  unnamed,
  retired,
}: Pick<Receipt, "instances" | "unnamed" | "retired">): ReceiptInstance[] {
  const atWork = [...unnamed, ...retired].filter(
    ({ openPermits, retiredBy }) => openPermits > 0 && retiredBy !== "person",
  );
  return [...instances, ...atWork].filter(({ confirmed, state }) => !confirmed && state !== "resumed");
}

/** The gist of the receipt of a halt in force. It only counts those that have stopped, so it is cheap to ask often. */
export async function progressOf(db: Db, halt: Halt) {
  const { stopped, rest } = await linesByProgress(db, halt.id);
  const sorted = sortLines(halt, rest, rest.length > 0 ? await permitsOnReceipt(db, halt.id, "open") : []);
  const confirmed = stopped + sorted.instances.filter(({ confirmed }) => confirmed).length;
  return { confirmed, stragglers: stragglersOf(sorted) };
}
