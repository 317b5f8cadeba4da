import { z } from "zod";
import type { Actor } from "@/lib/ledger/leaf";
import type { Store } from "@/lib/ledger/store";
import { tagsField } from "@/lib/rules/fields";
import { SEVERITIES } from "./alert";
import { destinationById, shown } from "./destination";

/** The address cannot change, or a stored key could be sent somewhere that shows it. */
export const routingSchema = z.strictObject({ tags: tagsField.optional(), minSeverity: z.enum(SEVERITIES).optional() });

export function changeRouting(store: Store, actor: Actor, id: string, change: z.infer<typeof routingSchema>) {
  return store.writer.write(async (tx) => {
    const before = shown(await destinationById(tx.db, id));
    const { tags = before.tags, minSeverity = before.minSeverity } = change;
    tx.append({ kind: "destination.changed", actor, facts: { id, tags, minSeverity } });
    return shown(await tx.db.destination.update({ where: { id }, data: { tags: JSON.stringify(tags), minSeverity } }));
  });
}

export function removeDestination(store: Store, actor: Actor, id: string) {
  return store.writer.write(async (tx) => {
    const { name } = await destinationById(tx.db, id);
    const { seq } = tx.append({ kind: "destination.removed", actor, facts: { id } }, { content: { name } });
    await tx.db.destination.delete({ where: { id } });
    await tx.db.page.deleteMany({ where: { destinationId: id } });
    await tx.db.delivery.updateMany({
      where: { destinationId: id, state: "waiting" },
      data: { state: "failed", result: "The destination was removed" },
    });
    return { id, seq };
  });
}
