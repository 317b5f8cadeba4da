import { z } from "zod";
import { newId } from "@/lib/base/ids";
import { conflict, Problem } from "@/lib/base/problem";
import type { Actor } from "@/lib/ledger/leaf";
import type { Store } from "@/lib/ledger/store";
import type { Tx } from "@/lib/ledger/transaction";
import { plainNameField } from "@/lib/rules/fields";
import { type PersonCaller, requireRole } from "./caller";
import { credentialOptionsSchema, issueCredential, usable } from "./issue-credential";
import { asRole, atLeast, ROLES, type Role } from "./roles";

const MAX_TOKENS_PER_PERSON = 100;

export const newTokenSchema = credentialOptionsSchema.extend({ name: plainNameField, role: z.enum(ROLES) });

/** A name that nobody has yet becomes a person with no sign-in, so that every token can be traced and disabled. */
async function ensureHolder(tx: Tx, actor: Actor, name: string, role: Role): Promise<void> {
  const person = await tx.db.person.findUnique({ where: { name } });
  if (!person) {
    const at = new Date(tx.now);
    await tx.db.person.create({ data: { id: newId("person"), name, role, createdAt: at, updatedAt: at } });
    tx.append({ kind: "person.created", actor, facts: { person: name, role } });
    return;
  }
  if (person.disabledAt !== null) throw conflict("person_disabled", `${name} is disabled. Enable them first.`, "name");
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

export function createToken(store: Store, actor: Actor, { name, role, ...options }: z.infer<typeof newTokenSchema>) {
  return store.writer.write(async (tx) => {
    const held = await tx.db.credential.count({ where: { owner: name, role: { not: null }, ...usable(tx.now) } });
    if (held >= MAX_TOKENS_PER_PERSON)
      throw conflict("too_many_tokens", `${name} holds ${held} tokens. Revoke one first.`);
    await ensureHolder(tx, actor, name, role);
    const { id, secret, expiresAt } = await issueCredential(tx, actor, name, role, options);
    return { id, name, role, token: secret, expiresAt };
  });
}

/** Someone who is signed in may make their own. An admin may make anyone's. */
export function requestToken(store: Store, caller: PersonCaller, token: z.infer<typeof newTokenSchema>) {
  requireRole(caller, token.name === caller.name ? token.role : "admin");
  // Otherwise a token could outlive its own expiry or revocation.
  if (caller.credentialHash !== undefined && caller.role !== "admin")
    throw new Problem(403, "forbidden", "Only an admin's token can make tokens. Sign in to make your own.");
  return createToken(store, caller.actor, token);
}
