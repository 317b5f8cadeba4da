// A summary is copied from its alert to pages and deliveries, which can outlive it. So each copy is found by its words.

import { holdsText, queryRows } from "@/lib/base/db/sql";
import type { Db, Delivery } from "@/lib/base/db/types";
import { fromStored } from "@/lib/base/parse";
import type { Message } from "./message";
import { storable } from "./raise";

/** The kinds whose summaries quote a person. All others hold only names and counts. */
const QUOTING = `"kind" IN ('halt', 'halt_released')`;

async function rewrite(db: Db, table: string, column: string, lead: string, cut: (summary: string) => string) {
  const sql = `SELECT "id", "${column}" AS "text" FROM "${table}" WHERE ${QUOTING} AND ${holdsText(db, column)}`;
  const changed = (await queryRows<{ id: string; text: string }>(db, sql, lead)).filter(
    ({ text }) => cut(text) !== text,
  );
  for (const { id, text } of changed)
    await db.$statements.change(`UPDATE "${table}" SET "${column}" = ? WHERE "id" = ?`, [cut(text), id]);
  return changed.length;
}

/** Replaces the text after any of `leads`. Returns the destinations that may have received the old text. */
export async function eraseSummaries(db: Db, leads: string[], replacement: string) {
  let alerts = 0;
  const sentTo = new Set<string>();
  for (const lead of leads.map(storable)) {
    const cut = (summary: string) =>
      summary.includes(lead) ? summary.slice(0, summary.indexOf(lead) + lead.length) + replacement : summary;
    alerts += await rewrite(db, "Alert", "summary", lead, cut);
    for (const column of ["summary", "latestSummary"]) await rewrite(db, "Page", column, lead, cut);
    const sql = `SELECT * FROM "Delivery" WHERE ${QUOTING} AND ${holdsText(db, "message")}`;
    for (const delivery of await queryRows<Delivery>(db, sql, JSON.stringify(lead).slice(1, -1))) {
      const message = fromStored<Message>(delivery.message);
      if (!message.summary.includes(lead)) continue;
      if (delivery.attempts > 0) sentTo.add(delivery.destinationName);
      const data = { message: JSON.stringify({ ...message, summary: cut(message.summary) }) };
      await db.delivery.updateMany({ where: { id: delivery.id }, data });
    }
  }
  return { alerts, sentTo: [...sentTo] };
}
