import { z } from "zod";
import type { Person } from "@/lib/base/db/types";
import { newId } from "@/lib/base/ids";
import { conflict, Problem } from "@/lib/base/problem";
import type { Actor } from "@/lib/ledger/leaf";
import type { Store } from "@/lib/ledger/store";
import type { Tx } from "@/lib/ledger/transaction";
import { plainNameField } from "@/lib/rules/fields";
import { type PersonCaller, requireRole } from "./caller";
import { beyondReach, refuseBlindAdmin, requireWithin } from "./guards";
import { credentialOptionsSchema, issueCredential, usable } from "./issue-credential";
import {
  askedReach,
  describeReach,
  isLimited,
  isWithin,
  limitsOf,
  manages,
  type Reach,
  reachColumns,
  reachFields,
  reachOf,
  UNLIMITED,
} from "./reach";
import { asRole, atLeast, ROLES, type Role } from "./roles";

const MAX_TOKENS_PER_PERSON = 100;

export const newTokenSchema = credentialOptionsSchema.extend({
  name: plainNameField,
  role: z.enum(ROLES),
  ...reachFields,
});
type NewToken = z.infer<typeof newTokenSchema>;

/** A name that nobody has yet becomes a person with no sign-in, so that every token can be traced and disabled. */
async function addHolder(tx: Tx, actor: Actor, name: string, role: Role, reach: Reach): Promise<void> {
  const times = { createdAt: new Date(tx.now), updatedAt: new Date(tx.now) };
  await tx.db.person.create({ data: { id: newId("person"), name, role, ...reachColumns(reach), ...times } });
  tx.append({ kind: "person.created", actor, facts: { person: name, role, ...limitsOf(reach) } });
}

async function fitHolder(tx: Tx, actor: Actor, person: Person, role: Role, reach: Reach): Promise<void> {
  const { name } = person;
  if (person.disabledAt !== null) throw conflict("person_disabled", `${name} is disabled. Enable them first.`, "name");
  if (!isWithin(reach, reachOf(person))) {
    const message = `The role of ${name} holds over ${describeReach(reachOf(person))}, and a token cannot reach further than its holder.`;
    throw conflict("reach_too_wide", message, "tags");
  }
  if (atLeast(asRole(person.role), role)) return;
  if (person.email !== null) {
    throw conflict(
      "role_too_high",
      `${name} signs in as ${person.role}, and a token cannot do more than its holder.`,
      "role",
    );
  }
  await tx.db.person.update({ where: { name }, data: { role } });
  tx.append({ kind: "person.changed", actor, facts: { person: name, role } });
}

/**
 * A token that asks for no less than its holder has follows them to another team. One from a limited `maker` does not,
 * since the maker has seen it.
 */
export function createToken(store: Store, actor: Actor, { name, role, ...options }: NewToken, maker?: PersonCaller) {
  return store.writer.write(async (tx) => {
    const person = await tx.db.person.findUnique({ where: { name } });
    const holder = person ? reachOf(person) : askedReach(options, UNLIMITED);
    const isOwn = maker?.name === name;
    const reach = askedReach(options, isOwn ? maker : holder);
    if (maker && person && !isOwn && !manages(maker, holder)) throw beyondReach(maker, `The name ${name} is taken`);
    // The maker sees the token, and could act under that name without its password or second factor.
    if (maker?.tags && person?.email && !isOwn)
      throw beyondReach(maker, `${name} signs in, and can make their own token`);
    if (maker) requireWithin(maker, reach);
    refuseBlindAdmin(role, reach);
    const held = await tx.db.credential.count({ where: { owner: name, role: { not: null }, ...usable(tx.now) } });
    if (held >= MAX_TOKENS_PER_PERSON)
      throw conflict("too_many_tokens", `${name} holds ${held} tokens. Revoke one first.`);
    await (person ? fitHolder(tx, actor, person, role, reach) : addHolder(tx, actor, name, role, reach));
    const follows =
      isWithin(holder, reach) && (!maker || !isLimited(maker) || (isOwn && maker.credentialHash === undefined));
    const issued = await issueCredential(tx, actor, name, role, options, follows ? UNLIMITED : reach);
    const { id, secret: token, expiresAt } = issued;
    return { id, name, isNewPerson: !person, role, ...limitsOf(reach), token, expiresAt };
  });
}

/** Someone who is signed in may make their own. An admin may make anyone's within their own reach. */
export function requestToken(store: Store, caller: PersonCaller, token: NewToken) {
  requireRole(caller, token.name === caller.name ? token.role : "admin");
  // Otherwise a token could outlive its own expiry or revocation.
  if (caller.credentialHash !== undefined && caller.role !== "admin")
    throw new Problem(403, "forbidden", "Only an admin's token can make tokens. Sign in to make your own.");
  return createToken(store, caller.actor, token, caller);
}
