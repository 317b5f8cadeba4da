import { z } from "zod";
import { conflict, notFound } from "@/lib/base/problem";
import type { Core } from "@/lib/features/core";
import type { Store } from "@/lib/ledger/store";
import type { PersonCaller } from "./caller";
import { confirmPassword, passwordProofSchema, type Visit } from "./change-password";
import { manages, reachOf } from "./reach";
import { addSecondFactor, checkCode, codeField, removeSecondFactor } from "./second-factor";

export const factorProofSchema = passwordProofSchema.extend({ code: codeField });

export const newFactorSchema = factorProofSchema.extend({
  secret: z.string().regex(/^[A-Z2-7]{32}$/, "must be the secret that Checksix gave"),
});

/** Ends the person's other sign-ins, which were made without it. */
export async function setUpSecondFactor(
  core: Core,
  { name }: PersonCaller,
  { currentPassword, secret, code }: z.infer<typeof newFactorSchema>,
  visit: Visit,
) {
  const { otherSignIns } = await confirmPassword(core, name, currentPassword, visit);
  return core.writer.write(async (tx) => {
    const recoveryCodes = await addSecondFactor(core, tx, name, secret, code);
    await tx.db.session.deleteMany({ where: otherSignIns });
    return { recoveryCodes };
  });
}

export async function removeOwnSecondFactor(
  core: Core,
  { name, actor }: PersonCaller,
  { currentPassword, code }: z.infer<typeof factorProofSchema>,
  visit: Visit,
): Promise<void> {
  await confirmPassword(core, name, currentPassword, visit);
  const spendCode = await checkCode(core, name, code);
  await core.writer.write(async (tx) => {
    await spendCode?.(tx);
    await removeSecondFactor(tx, actor, name);
  });
}

/** For someone who has lost both their phone and their recovery codes. */
export function resetSecondFactor(store: Store, admin: PersonCaller, name: string): Promise<void> {
  if (name === admin.name)
    throw conflict("own_account", "Remove your own on the Account screen, or ask another admin.");
  return store.writer.write(async (tx) => {
    const person = await tx.db.person.findUnique({ where: { name } });
    if (!person || !manages(admin, reachOf(person))) throw notFound("person", name);
    // The lost phone may be signed in.
    await tx.db.session.deleteMany({ where: { userId: person.id } });
    await removeSecondFactor(tx, admin.actor, name);
  });
}
