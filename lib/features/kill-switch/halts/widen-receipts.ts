import { namesOf } from "@/lib/features/kill-switch/instances/identity";
import type { Tx } from "@/lib/ledger/transaction";
import { isTaggedBy } from "@/lib/rules/scope";
import { affectedBy, openReceipt } from "./affected";
import { type HaltInForce, partCovered } from "./halts";
import { haltsView } from "./in-force";
import { type Reach, reachOf } from "./reach";
import { findLine, newLine, saveLine } from "./receipt-lines";
import { affectedInstances } from "./store";

/** When a halt grows, instances must answer again, since their earlier answers were about less work. */
async function voidEarlierAnswers(tx: Tx, before: HaltInForce, gained: Reach): Promise<void> {
  const reached = await affectedInstances(tx.db, await affectedBy(tx.db, gained, tx.now));
  // One that was resumed and then retired is on no other list.
  const resumed = await tx.db.receiptLine.findMany({ where: { haltId: before.id, resumedAt: { not: null } } });
  const returning = resumed
    .map(({ instanceId }) => instanceId)
    .filter((id) => gained.agents.includes(namesOf(id).agent));
  for (const id of new Set([...reached, ...returning])) {
    const known = await findLine(tx, before.id, id);
    const wasTold = partCovered(before, namesOf(id).agent) !== undefined;
    if (!known && !wasTold) continue;
    const line = known ?? (await newLine(tx, before.id, id, null));
    const widenedAt = wasTold && line.stoppedAt === null ? tx.now : null;
    const unanswered = { stoppingAt: null, stoppedAt: null, stoppedSeq: null, blockedAt: null, force: null };
    saveLine(tx, { ...line, ...unanswered, resumedAt: null, widenedAt });
  }
}

/**
 * Puts an agent under each halt of these tags, where it stays whatever becomes of the tag. Call it in the transaction
 * that gives them, once its entry is appended. Returns the halts that grew, as they were before.
 */
export async function joinHalts(tx: Tx, agent: string, tags: string[]): Promise<HaltInForce[]> {
  if (tags.length === 0) return [];
  const joined = (await tx.view(haltsView)).all.filter(
    ({ scope, taggedAgents, releasedAgents }) =>
      isTaggedBy(scope, { tags }) && ![...taggedAgents, ...releasedAgents].includes(agent),
  );
  for (const { id, taggedAgents } of joined)
    await tx.db.halt.update({ where: { id }, data: { taggedAgents: JSON.stringify([...taggedAgents, agent]) } });
  return joined;
}

/** As `joinHalts`, for an agent that may be at work. The receipt is ready before any instance can hear and answer. */
export async function widenReceipts(tx: Tx, agent: string, tags: string[], seq: number): Promise<void> {
  for (const before of await joinHalts(tx, agent, tags)) {
    await tx.db.halt.update({ where: { id: before.id }, data: { widenedSeq: seq } });
    const reach = await reachOf(tx.db, { ...before, taggedAgents: [...before.taggedAgents, agent] });
    const covered = new Set(before.childRuns?.map(({ id }) => id));
    const childRuns = reach.childRuns.filter(({ id }) => !covered.has(id));
    await voidEarlierAnswers(tx, before, { agents: [agent], childRuns });
    await openReceipt(tx, before.id, reach);
  }
}
