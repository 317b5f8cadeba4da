import { z } from "zod";
import { newId } from "@/lib/base/ids";
import { invalid } from "@/lib/base/problem";
import { toIso } from "@/lib/base/time";
import type { Actor } from "@/lib/ledger/leaf";
import type { Tx } from "@/lib/ledger/transaction";
import { nameField } from "@/lib/rules/fields";
import { limitsOf, reachColumns, UNLIMITED } from "./reach";
import type { Role } from "./roles";
import { newSecret } from "./secrets";

export const credentialOptionsSchema = z.object({
  label: nameField.optional(),
  expiresAt: z.iso.datetime({ offset: true }).optional(),
});
/** Rules believe the `calledAt` of a key for replays, so such a key is never for the agent itself. */
export const keyOptionsSchema = credentialOptionsSchema.extend({ purpose: z.literal("replay").optional() });
export type CredentialOptions = z.infer<typeof keyOptionsSchema>;

/** Credentials that can be used now. */
export const usable = (now: number) => ({ revokedAt: null, OR: [{ expiresAt: null }, { expiresAt: { gt: now } }] });

/** With a role it is a person's token, and without one an agent's key. The secret is returned once and never stored. */
export async function issueCredential(
  tx: Tx,
  actor: Actor,
  owner: string,
  role: Role | null,
  options: CredentialOptions = {},
  reach = UNLIMITED,
) {
  const expiresAt = options.expiresAt === undefined ? null : Date.parse(options.expiresAt);
  if (expiresAt !== null && expiresAt <= tx.now) throw invalid("expiresAt", "must be in the future");
  const kind = role === null ? "key" : "token";
  const { secret, hash, hint } = newSecret(kind);
  const id = newId(kind);
  await tx.db.credential.create({
    data: {
      id,
      hash,
      hint,
      owner,
      role,
      label: options.label,
      purpose: options.purpose,
      createdAt: tx.now,
      createdBy: actor,
      expiresAt,
      ...reachColumns(reach),
    },
  });
  const { purpose } = options;
  if (role === null) tx.append({ kind: "key.created", actor, agent: owner, facts: { id, expiresAt, purpose } });
  else tx.append({ kind: "token.created", actor, facts: { id, expiresAt, person: owner, role, ...limitsOf(reach) } });
  return { id, secret, expiresAt: toIso(expiresAt) };
}
