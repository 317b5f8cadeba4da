import { notFound } from "@/lib/base/problem";
import type { Store } from "@/lib/ledger/store";
import { type PersonCaller, requireRole } from "./caller";

/** Anyone can revoke their own token. Every other token, and every key, needs an admin. */
export function revokeCredential(store: Store, person: PersonCaller, kind: "key" | "token", id: string) {
  return store.writer.write(
    async (tx) => {
      const credential = await tx.db.credential.findFirst({
        where: { id, role: kind === "key" ? null : { not: null } },
      });
      if (!credential) throw notFound(kind, id);
      const { owner, revokedAt } = credential;
      if (kind === "key" || owner !== person.name) requireRole(person, "admin");
      if (revokedAt !== null) return { id };
      await tx.db.credential.update({ where: { id }, data: { revokedAt: tx.now } });
      if (kind === "key") tx.append({ kind: "key.revoked", actor: person.actor, agent: owner, facts: { id } });
      else tx.append({ kind: "token.revoked", actor: person.actor, facts: { id, person: owner } });
      return { id };
    },
    { urgent: true },
  );
}
