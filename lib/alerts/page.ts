// How alerts gather into pages, and what a page says when. Nothing here reads or writes the store.
import { newId } from "@/lib/common/ids";
import { MINUTE_MS, SECOND_MS } from "@/lib/common/time";
import type { Alert, Page } from "@/lib/db/types";
import { isNotice } from "./alert";
import type { Message } from "./message";

/** An alert that comes within this time of the last one like it is part of the same storm. */
export const STORM_GAP_MS = 2 * MINUTE_MS;
/** A storm's page is brought up to date this often at most, and resolves after this much quiet. */
export const STORM_UPDATE_MS = 30 * SECOND_MS;

/** Each drill asks something of its own of a person, and there are too few of them to make a storm. */
export const gathers = (kind: string): boolean => !["drill_due", "drill_page", "drill_failed"].includes(kind);

export function newPage(destinationId: string, alert: Alert, now: number, repeats: boolean): Page {
  const { kind, severity, key, summary, path } = alert;
  return {
    id: newId("page"),
    destinationId,
    kind,
    severity,
    key,
    summary,
    path,
    tag: alert.tag,
    breadth: 0,
    latestSummary: summary,
    lastAlertAt: now,
    alerts: 0,
    openAlerts: 0,
    told: 0,
    toldAt: now,
    repeats,
    dueAt: now,
    closedAt: null,
  };
}

export function join(page: Page, { summary }: Alert, now: number): void {
  page.alerts += 1;
  page.openAlerts += 1;
  page.latestSummary = summary;
  page.lastAlertAt = now;
}

/** Brings the page up to `now`, and returns what its destination must be told. */
export function advance(page: Page, now: number): Message[] {
  const { id, key, kind, severity, alerts } = page;
  const path = alerts > 1 ? `/alerts?kind=${kind}` : page.path;
  const messages: Message[] = [];
  const say = (event: Message["event"], summary: string) => {
    messages.push({ event, page: id, key, kind, severity, summary, path, alerts, at: now });
    Object.assign(page, { told: alerts, toldAt: now });
  };

  if (page.told === 0) say("raised", page.summary);
  else if (page.told < alerts && now >= page.toldAt + STORM_UPDATE_MS) say("updated", page.latestSummary);

  // Without the wait, alerts that come and go would each open a page of their own.
  const waits = alerts > 1 || page.repeats || isNotice(kind);
  const quietAt = waits ? page.lastAlertAt + STORM_UPDATE_MS : now;
  if (page.told < alerts) page.dueAt = page.toldAt + STORM_UPDATE_MS;
  else if (page.openAlerts > 0) page.dueAt = null;
  else if (now < quietAt) page.dueAt = quietAt;
  else {
    if (!isNotice(kind)) say("resolved", page.summary);
    Object.assign(page, { dueAt: null, closedAt: now });
  }
  return messages;
}
