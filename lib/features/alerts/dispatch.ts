import { isTaggedBy } from "@/lib/rules/scope";
import type { Alert, Db, Page } from "@/lib/base/db/types";
import { fromStored } from "@/lib/base/parse";
import type { Job } from "@/lib/features/core";
import type { Tx } from "@/lib/ledger/transaction";
import { asSevereAs, isNotice, laneOf } from "./alert";
import type { Message } from "./answers";
import type { ShownDestination } from "./destination";
import { shown } from "./destination";
import { STORM_GAP_MS } from "./page";
import { Pages } from "./pages";
import { queueDelivery } from "./queue";
import { hasNewsToDispatch } from "./store";

/** Steps wait while a pass holds the ledger's head. */
const MAX_ALERTS_PER_PASS = 200;

const pageIdsOf = ({ pageIds }: Alert): string[] => fromStored(pageIds ?? "[]");

interface Routable {
  kind: string;
  severity: string;
  /** Null when it concerns the whole fleet, and so every tag. */
  agents: string[] | null;
}

type TagsByAgent = ReadonlyMap<string, string[]>;

const loadTagsByAgent = async (db: Db): Promise<TagsByAgent> =>
  new Map((await db.agent.findMany()).map(({ name, tags }) => [name, fromStored<string[]>(tags)]));

export function takes(
  destination: ShownDestination,
  { kind, severity, agents }: Routable,
  tagsOf: TagsByAgent,
): boolean {
  const { type, minSeverity, tags } = destination;
  if (type === "heartbeat" || !asSevereAs(severity, minSeverity)) return false;
  // A notice would open an incident that nothing closes.
  if (type === "pagerduty" && isNotice(kind)) return false;
  if (tags.length === 0 || agents === null) return true;
  return agents.some((agent) => tags.some((tag) => isTaggedBy({ kind: "tag", tag }, { tags: tagsOf.get(agent) ?? [] })));
}

/** In a channel, "resolved" under a reminder reads as if the drill were off. */
export const hears = ({ type }: { type: string }, { event, kind }: Message): boolean =>
  !(type === "slack" && event === "resolved" && kind === "drill_due");

/** Every page that these alerts, or the time, can change. */
async function pagesInPlay({ db, now }: Tx, destinationIds: string[], alerts: Alert[]): Promise<Page[]> {
  const kinds = [...new Set(alerts.flatMap(({ kind }) => laneOf(kind)))];
  const recent = {
    destinationId: { in: destinationIds },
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
async function dispatch(tx: Tx): Promise<number> {
  const { db, now } = tx;
  const take = MAX_ALERTS_PER_PASS;
  const alerts = await db.alert.findMany({ where: { pending: true }, orderBy: { raisedSeq: "asc" }, take });
  const [destinations, tagsOf] = [await db.destination.findMany(), await loadTagsByAgent(db)];
  const inPlay = await pagesInPlay(
    tx,
    destinations.map(({ id }) => id),
    alerts,
  );
  const outlets = destinations.map((destination) => {
    const own = inPlay.filter(({ destinationId }) => destinationId === destination.id);
    return { destination, route: shown(destination), pages: new Pages(destination.id, own, now) };
  });

  function raise(alert: Alert): string[] {
    const routable = { ...alert, agents: fromStored<string[] | null>(alert.agents ?? "null") };
    return outlets.filter(({ route }) => takes(route, routable, tagsOf)).map(({ pages }) => pages.raise(alert));
  }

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

export const dispatchAlerts: Job = {
  name: "alerts-dispatch",
  everyMs: 200,
  async run(core) {
    if (!(await hasNewsToDispatch(core.db, core.now()))) return;
    let full = true;
    while (full && !core.stopping.aborted) {
      full = (await core.writer.write(dispatch)) === MAX_ALERTS_PER_PASS;
      core.touches += 1;
    }
  },
};
