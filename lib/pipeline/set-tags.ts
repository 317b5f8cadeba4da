import { agentNamed, rosterView } from "@/lib/features/fleet/agents/roster";
import { writeCompared } from "@/lib/features/fleet/policies/compare-layers";
import { refuseConflictingTags } from "@/lib/features/fleet/policies/tag-conflicts";
import { widenReceipts } from "@/lib/features/kill-switch/halts/widen-receipts";
import type { Actor } from "@/lib/ledger/leaf";
import type { Store } from "@/lib/ledger/store";

export function setTags(store: Store, actor: Actor, name: string, tags: string[]) {
  return writeCompared(store, actor, async (tx, compare) => {
    agentNamed(await tx.view(rosterView), name);
    await refuseConflictingTags(tx.db, compare, name, tags);
    await tx.db.agent.update({ where: { name }, data: { tags: JSON.stringify(tags) } });
    const { seq } = tx.append({ kind: "agent.tagged", actor, agent: name, facts: { tags } });
    await widenReceipts(tx, name, tags, seq);
    return { name, tags };
  });
}
