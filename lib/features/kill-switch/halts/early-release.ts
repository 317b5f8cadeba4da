import type { Db } from "@/lib/base/db/types";
import { namesOf } from "@/lib/features/kill-switch/instances/identity";
import { decodeEntry } from "@/lib/ledger/read";
import type { Tx } from "@/lib/ledger/transaction";
import type { EarlyRelease } from "./answers";
import { type HaltInForce, partCovered } from "./halts";
import { reachOf } from "./reach";
import { findLine, saveLine } from "./receipt-lines";
import { earlyReleaseEntries, linesOf } from "./store";

/** Lets one agent out of a halt, and with it any other that was there only for a child run of that agent. */
export async function releaseEarly(tx: Tx, before: HaltInForce, agent: string, seq: number): Promise<void> {
  const { id } = before;
  const halt = { ...before, releasedAgents: [...before.releasedAgents, agent] };
  await tx.db.halt.update({ where: { id }, data: { releasedAgents: JSON.stringify(halt.releasedAgents) } });
  await tx.db.earlyRelease.create({ data: { haltId: id, seq } });
  halt.childRuns = (await reachOf(tx.db, halt)).childRuns;
  const affected = [agent, ...new Set(before.childRuns?.map((run) => run.agent))];
  const freed = new Set(affected.filter((name) => !partCovered(halt, name)));
  for (const { instanceId, resumedAt } of await linesOf(tx.db, id)) {
    if (resumedAt !== null) continue;
    const line = freed.has(namesOf(instanceId).agent) && (await findLine(tx, id, instanceId));
    if (line) saveLine(tx, { ...line, resumedAt: tx.now });
  }
}

/** Who let each agent out, when and why, oldest first. */
export async function earlyReleasesOf(db: Db, haltId: string): Promise<EarlyRelease[]> {
  return (await earlyReleaseEntries(db, haltId)).map((row) => {
    const { leaf, content } = decodeEntry<{ reason: string }>(row);
    return { agent: leaf.agent ?? "", seq: leaf.seq, at: leaf.at, actor: leaf.actor, reason: content?.reason ?? null };
  });
}
