import { z } from "zod";
import type { Person } from "@/lib/base/db/types";
import { conflict, notFound, Problem } from "@/lib/base/problem";
import type { Actor } from "@/lib/ledger/leaf";
import type { Store } from "@/lib/ledger/store";
import type { Tx } from "@/lib/ledger/transaction";
import type { PersonCaller } from "./caller";
import { beyondReach, refuseBlindAdmin, requireWithin } from "./guards";
import { revokePasswordLinks } from "./invitations";
import { type MadeBy, madeBy } from "./made-tokens";
import { askedReach, isWithin, limitsOf, manages, type Reach, reachColumns, reachFields, reachOf } from "./reach";
import { asRole, ROLES } from "./roles";

export const personChangeSchema = z
  .strictObject({
    role: z.enum(ROLES).optional(),
    ...reachFields,
    disabled: z.boolean().optional(),
    retired: z
      .literal(true)
      .optional()
      .describe("Disables them, and takes them off the list of people. Enabling them brings them back."),
  })
  .refine(
    ({ retired, disabled }) => !(retired && disabled === false),
    "Someone who is retired cannot be enabled as well.",
  )
  .refine((change) => Object.keys(change).length > 0, "Give `role`, `tags`, `readsContent`, `disabled` or `retired`.");
type PersonChange = z.infer<typeof personChangeSchema>;

/** Also for an admin who was disabled before their tokens for others ended with them. */
function refuseWayBack({ tokens }: MadeBy, admin: PersonCaller, name: string): void {
  if (tokens.some(({ hash, fate }) => hash === admin.credentialHash && fate === "ends"))
    throw new Problem(403, "forbidden", `This token came from ${name}, so it cannot give them back their access.`);
}

/** Makes the change, and ends what the person may then no longer have. */
export async function applyChange(tx: Tx, actor: Actor, person: Person, change: PersonChange) {
  const { role, retired, disabled = retired, ...asked } = change;
  const { name } = person;
  const reach = askedReach(asked, reachOf(person));
  const made = await madeBy(tx.db, name, tx.now);
  const disabledAt = disabled === undefined ? person.disabledAt : disabled ? (person.disabledAt ?? tx.now) : null;
  const retiredAt = disabledAt && (person.retiredAt ?? (retired ? tx.now : null));
  const changed = await tx.db.person.update({
    where: { name },
    data: { role, ...reachColumns(reach), disabledAt, retiredAt },
  });
  const facts = { person: name, role, disabled, ...asked };
  tx.append({ kind: disabled ? "person.disabled" : "person.changed", actor, facts });
  if (retired) tx.append({ kind: "person.retired", actor, facts: { person: name } });
  const revoked = { revokedAt: tx.now };
  if (disabled) {
    await tx.db.session.deleteMany({ where: { userId: person.id } });
    await revokePasswordLinks(tx, name);
    await tx.db.slackLink.deleteMany({ where: { person: name } });
    await tx.db.credential.updateMany({ where: { owner: name, role: { not: null }, revokedAt: null }, data: revoked });
  }
  // A link or an admin's token that they made could let them back in.
  const losesAdmin = disabled || changed.role !== "admin";
  const isTooMuch = (given: Reach) => losesAdmin || !isWithin(given, reach);
  const links = made.invitations.filter((invitation) => isTooMuch(reachOf(invitation))).map(({ id }) => id);
  await tx.db.invitation.updateMany({ where: { id: { in: links } }, data: revoked });
  const ended = made.tokens.filter(
    (token) => token.fate === "ends" && (disabled || (token.role === "admin" && isTooMuch(token.reach))),
  );
  for (const { id, holder } of ended) {
    await tx.db.credential.update({ where: { id }, data: revoked });
    tx.append({ kind: "token.revoked", actor, facts: { id, person: holder, endedWith: name } });
  }
  return { changed, ended };
}

export function changePerson(store: Store, admin: PersonCaller, name: string, change: PersonChange) {
  if (name === admin.name) throw conflict("own_account", "Ask another admin to change your own role or disable you.");
  const { role, disabled } = change;
  return store.writer.write(async (tx) => {
    const person = await tx.db.person.findUnique({ where: { name } });
    if (!person || !manages(admin, reachOf(person))) throw notFound("person", name);
    const reach = askedReach(change, reachOf(person));
    requireWithin(admin, reach);
    refuseBlindAdmin(role ?? asRole(person.role), reach);
    const returns = disabled === false && person.disabledAt !== null;
    if (returns || (role === "admin" && person.role !== "admin") || !isWithin(reach, reachOf(person)))
      refuseWayBack(await madeBy(tx.db, name, tx.now), admin, name);
    const { changed, ended } = await applyChange(tx, admin.actor, person, change);
    if (ended.some((token) => !isWithin(token.reach, admin)))
      throw beyondReach(admin, `This would end a token that ${name} made for another team`);
    const endedTokens = ended.map(({ id, holder, role }) => ({ id, holder, role }));
    return { name, role: changed.role, ...limitsOf(reach), disabled: changed.disabledAt !== null, endedTokens };
  });
}
