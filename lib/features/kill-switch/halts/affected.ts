import type { Db } from "@/lib/base/db/types";
import { rosterView } from "@/lib/features/fleet/agents/roster";
import { idOf, SILENCE_BEFORE_RETIRING_MS } from "@/lib/features/kill-switch/instances/identity";
import { parseLeaf } from "@/lib/ledger/leaf";
import type { Tx } from "@/lib/ledger/transaction";
import { toolPolicy } from "@/lib/rules/policy/tools";
import type { Reach } from "./reach";
import { type Affected, fillReceipt, lastLeavesOf } from "./store";

/** How far back a halted run's steps are read for the instances that work on it. */
const RECENT_STEPS = 200;

async function instancesOnRuns(db: Db, runIds: number[], namedRunId: number, now: number): Promise<string[]> {
  if (runIds.length === 0) return [];
  const since = now - SILENCE_BEFORE_RETIRING_MS;
  const latest = await lastLeavesOf(db, runIds, since, namedRunId);
  const recent = await db.entry.findMany({
    where: { runId: namedRunId },
    select: { leaf: true },
    orderBy: { seq: "desc" },
    take: RECENT_STEPS,
  });
  const steps = [...latest, ...recent.map(({ leaf }) => parseLeaf(leaf)).filter(({ at }) => at > since)];
  const permits = await db.permit.findMany({
    where: { runId: { in: runIds } },
    select: { agent: true, instance: true },
  });
  const holders = [...steps.filter(({ kind }) => kind === "step"), ...permits];
  return [...new Set(holders.map(({ agent = "", instance }) => idOf(agent, instance)))];
}

export async function affectedBy(db: Db, { agents, runId, childRuns }: Reach, now: number): Promise<Affected> {
  const runIds = [...(runId ? [runId] : []), ...childRuns.map(({ id }) => id)];
  return { agents, runIds, instanceIds: await instancesOnRuns(db, runIds, runId ?? 0, now) };
}

/** Puts the instances and open permits that a halt covers on its receipt. */
export async function openReceipt(tx: Tx, haltId: string, reach: Reach): Promise<void> {
  const roster = await tx.view(rosterView);
  const isInterruptible = (agent: string, tool: string) =>
    toolPolicy(roster.get(agent)?.policy ?? {}, tool)?.interruptible !== false;
  await fillReceipt(tx.db, haltId, await affectedBy(tx.db, reach, tx.now), isInterruptible);
}
