import { z } from "zod";
import type { Db } from "@/lib/base/db/types";
import { PAGE_SIZE, pageOf } from "@/lib/base/paging";
import { fromStored } from "@/lib/base/parse";
import { ALERT_KINDS, SEVERITIES, type Severity } from "./alert";
import type { Message } from "./answers";
import { shown, takesAlerts } from "./destination";
import { lagsOfFeeds } from "./store";

export const alertFilterSchema = z.object({
  state: z.enum(["open", "resolved"]).optional(),
  kind: z.enum(ALERT_KINDS).optional(),
  severity: z.enum(SEVERITIES).optional(),
  /** The `next` of the page before. */
  before: z
    .string()
    .regex(/^\d{1,15}\.\w+$/)
    .optional(),
});

export const deliveryFilterSchema = z.object({
  state: z.enum(["waiting", "delivered", "failed"]).optional(),
  before: z.coerce.number().int().positive().optional(),
});

function olderThan(before: string) {
  const [seq, id] = before.split(".");
  return { raisedSeq: { lte: Number(seq) }, OR: [{ raisedSeq: { lt: Number(seq) } }, { id: { lt: id } }] };
}

export async function listAlerts(db: Db, { state, kind, severity, before }: z.infer<typeof alertFilterSchema>) {
  const resolvedAt = state && (state === "open" ? null : { not: null });
  const rows = await db.alert.findMany({
    where: { kind, severity, resolvedAt, ...(before && olderThan(before)) },
    orderBy: [{ raisedSeq: "desc" }, { id: "desc" }],
    take: PAGE_SIZE + 1,
  });
  const page = pageOf(rows, ({ raisedSeq, id }) => `${raisedSeq}.${id}`);
  const alerts = page.rows.map(({ pending, pageIds, agents, severity, ...alert }) => ({
    ...alert,
    severity: severity as Severity,
    agents: fromStored<string[] | null>(agents ?? "null"),
    destinations: pageIds === null ? null : fromStored<string[]>(pageIds).length,
  }));
  return { alerts, next: page.next ?? undefined };
}

export async function listDeliveries(db: Db, { state, before }: z.infer<typeof deliveryFilterSchema>) {
  const rows = await db.delivery.findMany({
    where: { state, position: { lt: before } },
    orderBy: { position: "desc" },
    take: PAGE_SIZE + 1,
  });
  const page = pageOf(rows, ({ position }) => position);
  const deliveries = page.rows.map((row) => ({ ...row, message: fromStored<Message>(row.message) }));
  return { deliveries, next: page.next ?? undefined };
}

/** With some receivers, the host alone is enough to post to them. */
export const withHostFor = <Target extends { host: string }>(reader: string, { host, ...rest }: Target) => ({
  ...rest,
  host: reader === "admin" ? host : undefined,
});

export async function listDestinations(db: Db, reader: string) {
  const rows = await db.destination.findMany({ orderBy: { name: "asc" } });
  const lags = rows.some(({ type }) => type === "feed") ? await lagsOfFeeds(db) : [];
  return rows.map((row) => {
    const lag = lags.find(({ id }) => id === row.id);
    return { ...withHostFor(reader, shown(row)), lag: lag && { entries: lag.entries, since: lag.since } };
  });
}

export type Alerts = Awaited<ReturnType<typeof readAlerts>>;

export async function readAlerts(db: Db, filter: z.infer<typeof alertFilterSchema>) {
  const destinations = await listDestinations(db, "viewer");
  return {
    ...(await listAlerts(db, filter)),
    heard: destinations.some(takesAlerts),
    failing: destinations.filter(({ failing }) => failing).map(({ name }) => name),
  };
}
