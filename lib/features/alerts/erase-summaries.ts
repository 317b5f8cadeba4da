// A summary is copied from its alert to pages and deliveries, which can outlive it. So each copy is found by its words.

import type { Db } from "@/lib/base/db/types";
import { fromStored } from "@/lib/base/parse";
import type { Message } from "./answers";
import { storable } from "./raise";
import { deliveriesHolding, rewriteSummaries } from "./store";

/** Replaces the text after any of `leads`. Returns the destinations that may have received the old text. */
export async function eraseSummaries(db: Db, leads: string[], replacement: string) {
  let alerts = 0;
  const sentTo = new Set<string>();
  for (const lead of leads.map(storable)) {
    const cut = (summary: string) =>
      summary.includes(lead) ? summary.slice(0, summary.indexOf(lead) + lead.length) + replacement : summary;
    alerts += await rewriteSummaries(db, ["Alert", "summary"], lead, cut);
    for (const column of ["summary", "latestSummary"] as const) await rewriteSummaries(db, ["Page", column], lead, cut);
    for (const delivery of await deliveriesHolding(db, lead)) {
      const message = fromStored<Message>(delivery.message);
      if (!message.summary.includes(lead)) continue;
      if (delivery.attempts > 0) sentTo.add(delivery.destinationName);
      const data = { message: JSON.stringify({ ...message, summary: cut(message.summary) }) };
      await db.delivery.updateMany({ where: { id: delivery.id }, data });
    }
  }
  return { alerts, sentTo: [...sentTo] };
}
