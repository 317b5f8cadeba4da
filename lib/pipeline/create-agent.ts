import type { z } from "zod";
import { conflict } from "@/lib/base/problem";
import { issueCredential, keyOptionsSchema } from "@/lib/features/fleet/people/issue-credential";
import { writeCompared } from "@/lib/features/fleet/policies/compare-layers";
import { refuseConflictingTags } from "@/lib/features/fleet/policies/tag-conflicts";
import { joinHalts } from "@/lib/features/kill-switch/halts/widen-receipts";
import type { Actor } from "@/lib/ledger/leaf";
import type { Store } from "@/lib/ledger/store";
import { plainNameField, tagsField } from "@/lib/rules/fields";

const MAX_AGENTS = 10_000;

export const newAgentSchema = keyOptionsSchema.extend({ name: plainNameField, tags: tagsField.default([]) });

export function createAgent(store: Store, actor: Actor, { name, tags, ...keyOptions }: z.infer<typeof newAgentSchema>) {
  return writeCompared(store, actor, async (tx, compare) => {
    const known = await tx.db.agent.findUnique({ where: { name } });
    if (known) {
      const advice =
        known.retiredAt === null ? "Give it a second key instead." : "It is retired. Reinstate it instead.";
      throw conflict("agent_exists", `There is already an agent named ${name}. ${advice}`, "name");
    }
    if ((await tx.db.agent.count()) >= MAX_AGENTS)
      throw conflict("too_many_agents", `A store holds at most ${MAX_AGENTS} agents.`);
    await refuseConflictingTags(tx.db, compare, name, tags);
    await tx.db.agent.create({ data: { name, tags: JSON.stringify(tags), createdAt: tx.now, createdBy: actor } });
    tx.append({ kind: "agent.created", actor, agent: name, facts: { tags } });
    if (tags.length > 0) await joinHalts(tx, name, tags);
    const { id, secret } = await issueCredential(tx, actor, name, null, keyOptions);
    return { name, key: secret, keyId: id };
  });
}
