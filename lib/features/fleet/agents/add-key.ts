import { conflict } from "@/lib/base/problem";
import { type CredentialOptions, issueCredential, usable } from "@/lib/features/fleet/people/issue-credential";
import type { Actor } from "@/lib/ledger/leaf";
import type { Store } from "@/lib/ledger/store";
import { agentNamed, rosterView } from "./roster";

/** The old key and the new one, while a rotation is under way. */
const MAX_KEYS_PER_AGENT = 2;

export function addKey(store: Store, actor: Actor, agent: string, options: CredentialOptions) {
  return store.writer.write(async (tx) => {
    if (agentNamed(await tx.view(rosterView), agent).retired)
      throw conflict("agent_retired", `${agent} is retired. Reinstate it first.`);
    const held = await tx.db.credential.count({ where: { owner: agent, role: null, ...usable(tx.now) } });
    if (held >= MAX_KEYS_PER_AGENT)
      throw conflict("too_many_keys", `${agent} already holds ${held} keys. Revoke one first.`);
    const { id, secret, expiresAt } = await issueCredential(tx, actor, agent, null, options);
    return { id, key: secret, expiresAt };
  });
}
