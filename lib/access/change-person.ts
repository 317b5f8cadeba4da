import { z } from "zod";
import { conflict, notFound } from "@/lib/common/problem";
import type { Store } from "@/lib/ledger/store";
import type { PersonCaller } from "./caller";
import { ROLES } from "./roles";

export const personChangeSchema = z
  .strictObject({ role: z.enum(ROLES).optional(), disabled: z.boolean().optional() })
  .refine(({ role, disabled }) => role !== undefined || disabled !== undefined, "Give `role`, `disabled` or both.");

export function changePerson(
  store: Store,
  admin: PersonCaller,
  name: string,
  { role, disabled }: z.infer<typeof personChangeSchema>,
) {
  // Whoever makes a change stays an admin, so there is always one left.
  if (name === admin.name) throw conflict("own_account", "Ask another admin to change your own role or disable you.");
  return store.writer.write(async (tx) => {
    const person = await tx.db.person.findUnique({ where: { name } });
    if (!person) throw notFound("person", name);
    const disabledAt = disabled === undefined ? person.disabledAt : disabled ? tx.now : null;
    const changed = await tx.db.person.update({ where: { name }, data: { role, disabledAt } });
    if (disabled) {
      await tx.db.session.deleteMany({ where: { userId: person.id } });
      await tx.db.credential.updateMany({
        where: { owner: name, role: { not: null }, revokedAt: null },
        data: { revokedAt: tx.now },
      });
    }
    if (disabled || changed.role !== "admin") {
      // A link that they made could let them back in.
      await tx.db.invitation.updateMany({
        where: { invitedBy: name, acceptedBy: null, revokedAt: null },
        data: { revokedAt: tx.now },
      });
    }
    tx.append({
      kind: disabled ? "person.disabled" : "person.changed",
      actor: admin.actor,
      facts: { person: name, role, disabled },
    });
    return { name, role: changed.role, disabled: disabledAt !== null };
  });
}
