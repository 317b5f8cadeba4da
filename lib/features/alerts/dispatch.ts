import type { Alert, Destination, Page } from "@/lib/base/db/types";
import { fromStored } from "@/lib/base/parse";
import type { Job } from "@/lib/features/core";
import type { Tx } from "@/lib/ledger/transaction";
import { isTaggedBy } from "@/lib/rules/scope";
import { asSevereAs, isNotice, laneOf } from "./alert";
import type { Message } from "./answers";
import { type ShownDestination, shown, takesAlerts } from "./destination";
import { STORM_GAP_MS } from "./page";
import { Pages } from "./pages";
import { queueDelivery } from "./queue";
import { hasNewsToDispatch } from "./store";

/** Steps wait while a pass holds the ledger's head. */
const MAX_ALERTS_PER_PASS = 200;

const pageIdsOf = ({ pageIds }: Alert): string[] => fromStored(pageIds ?? "[]");

function takes({ type, minSeverity, tags }: ShownDestination, alert: Alert, tagsOf: Map<string, string[]>): boolean {
  if (!takesAlerts({ type }) || !asSevereAs(alert.severity, minSeverity)) return false;
  // No team can mend a feed.
  if (alert.kind.startsWith("feed_")) return tags.length === 0;
  // A notice would open an incident that nothing closes.
  if (type === "pagerduty" && isNotice(alert.kind)) return false;
  // With no agents it concerns the whole fleet, and so every tag.
  if (tags.length === 0 || alert.agents === null) return true;
  const agents = fromStored<string[]>(alert.agents).map((name) => ({ tags: tagsOf.get(name) ?? [] }));
  return agents.some((agent) => tags.some((tag) => isTaggedBy({ kind: "tag", tag }, agent)));
}

/** The alerts as the screen of a team with these tags words them. Teams are a layer above this one. */
export type AsToldToTeam = (tx: Tx, tags: string[], alerts: Alert[]) => Promise<Alert[]>;

/** In a channel, "resolved" under a reminder reads as if the drill were off. */
const hears = ({ type }: { type: string }, { event, kind }: Message): boolean =>
  !(type === "slack" && event === "resolved" && kind === "drill_due");

/** Every page that these alerts, or the time, can change. */
async function pagesInPlay({ db, now }: Tx, destinations: Destination[], alerts: Alert[]): Promise<Page[]> {
  const kinds = [...new Set(alerts.flatMap(({ kind }) => laneOf(kind)))];
  const recent = {
    destinationId: { in: destinations.map(({ id }) => id) },
    kind: { in: kinds },
    lastAlertAt: { gt: now - STORM_GAP_MS },
  };
  const pages = [
    ...(await db.page.findMany({ where: recent })),
    ...(await db.page.findMany({ where: { dueAt: { not: null } } })),
    ...(await db.page.findMany({ where: { id: { in: [...new Set(alerts.flatMap(pageIdsOf))] } } })),
  ];
  return [...new Map(pages.map((page) => [page.id, page])).values()];
}

/** Routes new alerts to pages, tells pages of resolved ones, and queues what the pages have to say. */
async function dispatch(tx: Tx, asToldToTeam: AsToldToTeam): Promise<number> {
  const { db, now } = tx;
  const take = MAX_ALERTS_PER_PASS;
  const alerts = await db.alert.findMany({ where: { pending: true }, orderBy: { raisedSeq: "asc" }, take });
  const destinations = await db.destination.findMany();
  const tagsOf = new Map((await db.agent.findMany()).map(({ name, tags }) => [name, fromStored<string[]>(tags)]));
  const inPlay = await pagesInPlay(tx, destinations, alerts);
  const outlets: { destination: Destination; news: Map<string, Alert>; pages: Pages }[] = [];
  for (const destination of destinations) {
    const [route, own] = [shown(destination), inPlay.filter(({ destinationId }) => destinationId === destination.id)];
    const taken = alerts.filter((alert) => alert.pageIds === null && takes(route, alert, tagsOf));
    const told = route.tags.length > 0 && taken.length > 0 ? await asToldToTeam(tx, route.tags, taken) : taken;
    const news = new Map(told.map((alert) => [alert.id, alert]));
    outlets.push({ destination, news, pages: new Pages(destination.id, own, now) });
  }

  const raise = ({ id }: Alert): string[] =>
    outlets.flatMap(({ news, pages }) => {
      const alert = news.get(id);
      return alert ? pages.raise(alert) : [];
    });

  const idsByPages = new Map<string, string[]>();
  for (const alert of alerts) {
    const pageIds = alert.pageIds === null ? raise(alert) : pageIdsOf(alert);
    if (alert.resolvedAt !== null) for (const { pages } of outlets) pages.resolve(pageIds);
    const stored = JSON.stringify(pageIds);
    idsByPages.set(stored, [...(idsByPages.get(stored) ?? []), alert.id]);
  }
  for (const [pageIds, ids] of idsByPages)
    await db.alert.updateMany({ where: { id: { in: ids } }, data: { pending: false, pageIds } });

  for (const { destination, pages } of outlets) {
    pages.advanceDue();
    for (const message of pages.messages)
      if (hears(destination, message)) await queueDelivery(tx, destination, message);
    for (const page of pages.changed) await db.page.upsert({ where: { id: page.id }, create: page, update: page });
  }
  return alerts.length;
}

export const dispatchAlerts = (asToldToTeam: AsToldToTeam): Job => ({
  name: "alerts-dispatch",
  whenFailing: "New alerts are not passed to destinations",
  screen: "/alerts",
  everyMs: 200,
  async run(core) {
    if (!(await hasNewsToDispatch(core.db, core.now()))) return;
    let full = true;
    while (full && !core.stopping.aborted) {
      full = (await core.writer.write((tx) => dispatch(tx, asToldToTeam))) === MAX_ALERTS_PER_PASS;
      core.touches += 1;
    }
  },
});
