import { rosterView } from "@/lib/agents/roster";
import { fromStored } from "@/lib/common/parse";
import { changeFeed } from "@/lib/core/change-feed";
import type { Job } from "@/lib/core/core";
import { hasRow } from "@/lib/db/sql";
import type { Alert, Page } from "@/lib/db/types";
import type { Tx } from "@/lib/ledger/transaction";
import { shown } from "./destination";
import { advance, gathers, join, newPage, STORM_GAP_MS } from "./page";
import { queueDelivery } from "./queue";
import { hears, takes } from "./routing";

/** Steps wait while a pass holds the ledger's head. */
const MAX_ALERTS_PER_PASS = 200;

/** The pages that one pass has touched, each read once. */
class Pages {
  readonly touched = new Map<string, Page>();
  readonly #gathering = new Map<string, Page>();

  constructor(private readonly tx: Tx) {}

  keep(page: Page): Page {
    if (!this.touched.has(page.id)) this.touched.set(page.id, page);
    return this.touched.get(page.id) ?? page;
  }

  /** Null once its destination was removed. */
  async byId(id: string): Promise<Page | null> {
    const page = this.touched.get(id) ?? (await this.tx.db.page.findUnique({ where: { id } }));
    return page && this.keep(page);
  }

  /** The page of the storm that this alert is part of, or a new one. */
  async for(destinationId: string, alert: Alert): Promise<Page> {
    const [{ db, now }, { kind, severity }] = [this.tx, alert];
    if (!gathers(kind)) return this.keep(newPage(destinationId, alert, now, false));
    const group = `${destinationId} ${kind} ${severity}`;
    const known = this.#gathering.get(group);
    if (known) return known;
    const recent = await db.page.findMany({
      where: { destinationId, kind, severity, lastAlertAt: { gt: now - STORM_GAP_MS } },
    });
    const open = recent.find(({ closedAt }) => closedAt === null);
    const page = this.keep(open ?? newPage(destinationId, alert, now, recent.length > 0));
    this.#gathering.set(group, page);
    return page;
  }
}

/** Routes new alerts to pages, tells pages of resolved ones, and queues what the pages have to say. */
async function dispatch(tx: Tx): Promise<number> {
  const { db, now } = tx;
  const take = MAX_ALERTS_PER_PASS;
  const [destinations, roster, pages] = [await db.destination.findMany(), await tx.view(rosterView), new Pages(tx)];
  const routes = destinations.map(shown);

  async function route(alert: Alert): Promise<string[]> {
    const routable = { ...alert, agents: fromStored<string[] | null>(alert.agents ?? "null") };
    const pageIds: string[] = [];
    for (const { id } of routes.filter((destination) => takes(destination, routable, roster))) {
      const page = await pages.for(id, alert);
      join(page, alert, now);
      pageIds.push(page.id);
    }
    return pageIds;
  }

  const alerts = await db.alert.findMany({ where: { pending: true }, orderBy: { raisedSeq: "asc" }, take });
  const idsByPages = new Map<string, string[]>();
  for (const alert of alerts) {
    const pageIds = alert.pageIds ?? JSON.stringify(await route(alert));
    idsByPages.set(pageIds, [...(idsByPages.get(pageIds) ?? []), alert.id]);
    if (alert.resolvedAt === null) continue;
    for (const id of fromStored<string[]>(pageIds)) {
      const page = await pages.byId(id);
      if (page) page.openAlerts -= 1;
    }
  }
  for (const [pageIds, ids] of idsByPages)
    await db.alert.updateMany({ where: { id: { in: ids } }, data: { pending: false, pageIds } });

  for (const page of await db.page.findMany({ where: { dueAt: { lte: now } }, take })) pages.keep(page);
  for (const destination of destinations) {
    for (const page of pages.touched.values()) {
      if (page.destinationId !== destination.id) continue;
      for (const message of advance(page, now))
        if (hears(destination, message)) await queueDelivery(tx, destination, message);
      await db.page.upsert({ where: { id: page.id }, create: page, update: page });
    }
  }
  return alerts.length;
}

export const dispatchAlerts: Job = {
  name: "alerts-dispatch",
  everyMs: 200,
  async run(core) {
    const work =
      (await hasRow(core.db, "Alert", `"pending" = TRUE`)) ||
      (await hasRow(core.db, "Page", `"dueAt" <= ?`, core.now()));
    if (!work) return;
    let full = true;
    while (full && !core.stopping.aborted) {
      full = (await core.writer.write(dispatch)) === MAX_ALERTS_PER_PASS;
      core.service(changeFeed).touch();
    }
  },
};
