import { z } from "zod";
import type { Destination } from "@/lib/base/db/types";
import { conflict, invalid } from "@/lib/base/problem";
import type { Actor } from "@/lib/ledger/leaf";
import type { Store } from "@/lib/ledger/store";
import { tagsField } from "@/lib/rules/fields";
import { SEVERITIES } from "./alert";
import { destinationById, seal, shown, unseal } from "./destination";
import { lagKey } from "./feed-lag";
import { headersField } from "./post";
import { resolveAlert } from "./raise";

/** The address cannot change, or a stored key could be sent somewhere that shows it. `headers` replaces them all. */
export const routingSchema = z.strictObject({
  tags: tagsField.optional(),
  minSeverity: z.enum(SEVERITIES).optional(),
  headers: headersField.optional(),
});

function withHeaders(store: Store, destination: Destination, headers: Record<string, string>) {
  const secrets = unseal(store, destination);
  if (!secrets) throw conflict("secret_unreadable", "Its stored address cannot be read. Remove it and add it again.");
  // A feed that was refused its old token need not sit out its pause.
  return { sealed: seal(store, destination.id, { ...secrets, headers }), sendAt: destination.sendAt && 0 };
}

export function changeRouting(store: Store, actor: Actor, id: string, change: z.infer<typeof routingSchema>) {
  return store.writer.write(async (tx) => {
    const row = await destinationById(tx.db, id);
    const before = shown(row);
    if (row.type === "feed" && (change.tags ?? change.minSeverity))
      throw invalid(change.tags ? "tags" : "minSeverity", "is not for a feed, which gets every entry");
    const { tags = before.tags, minSeverity = before.minSeverity, headers } = change;
    const data = { tags: JSON.stringify(tags), minSeverity, ...(headers && withHeaders(store, row, headers)) };
    tx.append({
      kind: "destination.changed",
      actor,
      facts: { id, tags, minSeverity, headersChanged: headers && true },
    });
    return shown(await tx.db.destination.update({ where: { id }, data }));
  });
}

export function removeDestination(store: Store, actor: Actor, id: string) {
  return store.writer.write(async (tx) => {
    const { name, sentUpTo } = await destinationById(tx.db, id);
    const { seq } = tx.append(
      { kind: "destination.removed", actor, facts: { id, sentUpTo: sentUpTo ?? undefined } },
      { content: { name } },
    );
    await tx.db.destination.delete({ where: { id } });
    await resolveAlert(tx, lagKey(id));
    await tx.db.page.deleteMany({ where: { destinationId: id } });
    await tx.db.delivery.updateMany({
      where: { destinationId: id, state: "waiting" },
      data: { state: "failed", result: "The destination was removed" },
    });
    return { id, seq };
  });
}
