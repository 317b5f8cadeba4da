// The queue's lists. They page by key, so a page costs the same however long the queue is.

import { z } from "zod";
import { keyOf } from "@/lib/base/answer-fields";
import type { Db, Prisma, Review } from "@/lib/base/db/types";
import { DAY_MS, HOUR_MS } from "@/lib/base/time";
import { nameField } from "@/lib/rules/fields";
import { findingNamed } from "@/lib/rules/finding-names";

export const FLAGS_PER_PAGE = 50;
export const MAX_HOLDS_LISTED = 50;

const QUEUE_VIEWS = ["open", "muted", "closed", "unreviewed"] as const;
const AGES = {
  "under-1h": { maxMs: HOUR_MS },
  "under-1d": { maxMs: DAY_MS },
  "over-1h": { minMs: HOUR_MS },
  "over-1d": { minMs: DAY_MS },
  "over-7d": { minMs: 7 * DAY_MS },
} satisfies Record<string, { minMs?: number; maxMs?: number }>;

export const queueFilterSchema = z.object({
  view: z.enum(QUEUE_VIEWS).default("open"),
  kind: z.enum(["hold", "flag", "sample"]).optional(),
  agent: nameField.optional(),
  check: nameField.optional(),
  peer: nameField.optional(),
  assignee: nameField.optional(),
  age: keyOf(AGES).optional(),
  /** The `next` of the page before. */
  after: z
    .string()
    .regex(/^\d{1,15}\.\w{1,200}$/, "must be the `next` of an earlier page")
    .optional(),
});
export type QueueFilter = z.infer<typeof queueFilterSchema>;

type Where = Prisma.ReviewWhereInput;

function matching({ kind, agent, check, peer, assignee, age }: QueueFilter, now: number): Where {
  const { minMs, maxMs }: { minMs?: number; maxMs?: number } = age ? AGES[age] : {};
  const at = { lte: minMs && now - minMs, gte: maxMs && now - maxMs };
  return { kind, agent, ...(check && findingNamed(check)), peer, assignee, at };
}

const NOT_HOLDS = { in: ["flag", "sample"] };

function inView(view: QueueFilter["view"], now: number): Where {
  if (view === "closed") return { closedSeq: { not: null } };
  if (view === "unreviewed") return { closedSeq: { not: null }, state: "expired", kind: NOT_HOLDS };
  return { state: "open", NOT: { kind: "hold" }, mutedUntil: view === "muted" ? { gt: now } : { lte: now } };
}

type Timed = Pick<Review, "seq" | "at" | "timeoutMs">;
const deadlineOf = ({ at, timeoutMs }: Timed): number => at + (timeoutMs ?? 0);
const byDeadline = (a: Timed, b: Timed): number => deadlineOf(a) - deadlineOf(b) || a.seq - b.seq;

/** `holdsLeftOut` counts those that are less urgent than the listed ones. They move up as the others close. */
async function listHolds(db: Db, filter: QueueFilter, now: number) {
  if (filter.view !== "open" || filter.after !== undefined) return { holds: [], holdsLeftOut: 0 };
  const where = { AND: [matching(filter, now), { kind: "hold", state: "open" }] };
  // No column holds the deadline, so every open hold is ranked here.
  const all = await db.review.findMany({ where, select: { id: true, seq: true, at: true, timeoutMs: true } });
  const ids = all
    .sort(byDeadline)
    .slice(0, MAX_HOLDS_LISTED)
    .map(({ id }) => id);
  const holds = await db.review.findMany({ where: { id: { in: ids } } });
  return { holds: holds.sort(byDeadline), holdsLeftOut: all.length - ids.length };
}

/** Open: holds, the most urgent first; then flags, oldest first, so that new ones arrive at the end. Closed: newest first. */
export async function listQueue(db: Db, filter: QueueFilter, now: number) {
  const closed = filter.view === "closed" || filter.view === "unreviewed";
  const [key, order, from, past] = closed
    ? (["closedSeq", "desc", "lte", "lt"] as const)
    : (["seq", "asc", "gte", "gt"] as const);
  const [position, id] = filter.after?.split(".") ?? [];
  const onward: Where[] = position
    ? [
        { [key]: { [from]: Number(position) } },
        { OR: [{ [key]: { [past]: Number(position) } }, { id: { [past]: id } }] },
      ]
    : [];
  const rows = await db.review.findMany({
    where: { AND: [matching(filter, now), inView(filter.view, now), ...onward] },
    orderBy: [{ [key]: order }, { id: order }],
    take: FLAGS_PER_PAGE + 1,
  });
  const page = rows.slice(0, FLAGS_PER_PAGE);
  const last = rows.length > FLAGS_PER_PAGE ? page.at(-1) : undefined;
  const { holds, holdsLeftOut } = await listHolds(db, filter, now);
  return { reviews: [...holds, ...page], holdsLeftOut, next: last && `${last[key]}.${last.id}` };
}

/** What waits for a person, whatever the filter. `flags` includes samples, and leaves muted flags out. */
export async function countQueue(db: Db, now: number): Promise<{ holds: number; flags: number; muted: number }> {
  const count = (where: Where) => db.review.count({ where: { state: "open", ...where } });
  return {
    holds: await count({ kind: "hold" }),
    flags: await count({ kind: NOT_HOLDS, mutedUntil: { lte: now } }),
    muted: await count({ kind: "flag", mutedUntil: { gt: now } }),
  };
}

const MAX_BYPASSES_LISTED = 20;

/** Overrides that nobody has acknowledged, oldest first. */
export const openBypasses = (db: Db): Promise<Review[]> =>
  db.review.findMany({
    where: { bypassCode: { gt: "" }, bypassSeenBy: null },
    orderBy: { closedAt: "asc" },
    take: MAX_BYPASSES_LISTED,
  });
