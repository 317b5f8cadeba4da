import type { Db } from "@/lib/base/db/types";
import { notFound, Problem } from "@/lib/base/problem";
import type { Store } from "@/lib/ledger/store";
import type { PersonCaller } from "./caller";
import { usable } from "./issue-credential";

/** Otherwise an admin could save their own tokens, by taking them over under a name that they made up. */
async function standsAlone(db: Db, { name, credentialHash }: PersonCaller): Promise<boolean> {
  if (credentialHash === undefined) return true;
  const token = await db.credential.findUnique({ where: { hash: credentialHash } });
  const person = await db.person.findUnique({ where: { name } });
  return token?.createdBy.startsWith("person:") === false || (token?.createdBy === `person:${name}` && !!person?.email);
}

/** The token stays as it is, but ends when this admin is disabled, and no longer when its maker is. */
export function takeOverToken(store: Store, admin: PersonCaller, id: string) {
  return store.writer.write(async (tx) => {
    if (!(await standsAlone(tx.db, admin))) {
      const message =
        "Another admin made your token. To take one over, sign in, or use a token from `checksix token create`.";
      throw new Problem(403, "forbidden", message);
    }
    const token = await tx.db.credential.findFirst({ where: { id, role: { not: null }, ...usable(tx.now) } });
    if (!token) throw notFound("token", id);
    await tx.db.credential.update({ where: { id }, data: { takenOverBy: admin.actor } });
    tx.append({ kind: "token.taken_over", actor: admin.actor, facts: { id, person: token.owner } });
    return { id };
  });
}
