import { z } from "zod";
import { conflict } from "@/lib/base/problem";
import { agentNamed, rosterView } from "@/lib/features/fleet/agents/roster";
import { writeCompared } from "@/lib/features/fleet/policies/compare-layers";
import { refuseConflictingTags } from "@/lib/features/fleet/policies/tag-conflicts";
import { retireInstancesOf } from "@/lib/features/kill-switch/signal/retire-instance";
import type { Actor } from "@/lib/ledger/leaf";
import type { Store } from "@/lib/ledger/store";
import { noteField } from "@/lib/rules/fields";

export const agentRetirementSchema = z.object({ reason: noteField });

/** Ends its keys and takes it off the lists. Its name, runs, entries and policies stay, and halts still cover it. */
export function retireAgent(store: Store, actor: Actor, name: string, reason: string) {
  return store.writer.write(async (tx) => {
    if (agentNamed(await tx.view(rosterView), name).retired) return { name };
    await retireInstancesOf(tx, actor, name, reason);
    const where = { owner: name, role: null, revokedAt: null };
    for (const { id } of await tx.db.credential.findMany({ where }))
      tx.append({ kind: "key.revoked", actor, agent: name, facts: { id } });
    await tx.db.credential.updateMany({ where, data: { revokedAt: tx.now } });
    await tx.db.agent.update({ where: { name }, data: { retiredAt: tx.now } });
    tx.append({ kind: "agent.retired", actor, agent: name }, { content: { reason } });
    return { name };
  });
}

/** It then needs a new key. */
export function reinstateAgent(store: Store, actor: Actor, name: string) {
  return writeCompared(store, actor, async (tx, compare) => {
    const { retired, tags } = agentNamed(await tx.view(rosterView), name);
    if (!retired) throw conflict("not_retired", `${name} is not retired.`);
    // Its tags' policies may have come to differ meanwhile.
    await refuseConflictingTags(tx.db, compare, name, tags);
    await tx.db.agent.update({ where: { name }, data: { retiredAt: null } });
    tx.append({ kind: "agent.reinstated", actor, agent: name });
    return { name };
  });
}
