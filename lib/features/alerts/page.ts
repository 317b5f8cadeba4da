// How alerts gather into pages, and what a page says when. Nothing here reads or writes the store.

import type { Alert, Page } from "@/lib/base/db/types";
import { newId } from "@/lib/base/ids";
import { fromStored } from "@/lib/base/parse";
import { MINUTE_MS, SECOND_MS } from "@/lib/base/time";
import { isNotice } from "./alert";
import type { Message } from "./answers";

/** An alert that comes within this time of the last one like it is part of the same storm. */
export const STORM_GAP_MS = 2 * MINUTE_MS;
/** A storm's page is brought up to date this often at most, and resolves after this much quiet. */
export const STORM_UPDATE_MS = 30 * SECOND_MS;

/** Each drill asks something of its own of a person, and there are too few of them to make a storm. */
const gathers = (kind: string): boolean => !["drill_due", "drill_page", "drill_failed"].includes(kind);

const breadthOf = ({ agents }: Alert): number | null => (agents === null ? null : fromStored<string[]>(agents).length);

/** Whether the page's first message also stands for this alert. One that is wider or graver needs a page of its own. */
export function sharesStorm(page: Page, alert: Alert, now: number): boolean {
  const breadth = breadthOf(alert);
  return (
    gathers(alert.kind) &&
    page.lastAlertAt > now - STORM_GAP_MS &&
    page.kind === alert.kind &&
    page.severity === alert.severity &&
    page.tag === alert.tag &&
    (page.breadth === null || breadth === null ? page.breadth === breadth : page.breadth >= breadth)
  );
}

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
    breadth: breadthOf(alert),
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

export const hasUntold = (page: Page): boolean => page.told < page.alerts;

/** The page tells what it has held back, or else its next alert, without the usual wait. */
export function hurry(page: Page): void {
  page.toldAt = 0;
}

export const speaksAt = (page: Page, now: number): boolean =>
  hasUntold(page) && (page.told === 0 || now >= page.toldAt + STORM_UPDATE_MS);

/** Brings the page up to `now`, and returns what its destination must be told. */
export function advance(page: Page, now: number): Message[] {
  const { id, key, kind, severity, alerts } = page;
  const path = alerts > 1 ? `/alerts?kind=${kind}` : page.path;
  const messages: Message[] = [];
  const say = (event: Message["event"], summary: string) => {
    messages.push({ event, page: id, key, kind, severity, summary, path, alerts, at: now });
    Object.assign(page, { told: alerts, toldAt: now });
  };

  if (speaksAt(page, now)) say(page.told === 0 ? "raised" : "updated", page.latestSummary);

  // Without the wait, alerts that come and go would each open a page of their own.
  const waits = alerts > 1 || page.repeats || isNotice(kind);
  const quietAt = waits ? page.lastAlertAt + STORM_UPDATE_MS : now;
  if (hasUntold(page)) page.dueAt = page.toldAt + STORM_UPDATE_MS;
  else if (page.openAlerts > 0) page.dueAt = null;
  else if (now < quietAt) page.dueAt = quietAt;
  else {
    if (!isNotice(kind)) say("resolved", page.summary);
    Object.assign(page, { dueAt: null, closedAt: now });
  }
  return messages;
}
