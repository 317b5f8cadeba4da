import { z } from "zod";
import { readHead } from "@/lib/base/db/head";
import type { Db, Entry } from "@/lib/base/db/types";
import { LAYERS } from "@/lib/base/layers";
import { PAGE_SIZE, positionField } from "@/lib/base/paging";
import { firstPage } from "@/lib/ledger/pages";
import { nameField } from "@/lib/rules/fields";
import { OUTCOMES, REASONS, STAGES } from "@/lib/rules/vocabulary";
import { newestMatching, type Search, sizesToSearch } from "./store";

/** A screen must answer soon however rare its match, so it searches for this long and says how far it got. */
const SEARCH_BUDGET_MS = 100;
const ENTRIES_PER_WINDOW = 2500;
/** The index of notable entries skips most of the ledger, so it can take longer strides. */
const ENTRIES_PER_NOTABLE_WINDOW = 200_000;
const MAX_RUNS_OF_ONE_NAME = 100;

const timeField = z.iso.datetime({ offset: true }).transform(Date.parse);

export const ledgerFilterSchema = z.object({
  from: timeField.optional(),
  to: timeField.optional(),
  agent: nameField.optional(),
  run: nameField.optional(),
  person: nameField.optional(),
  /** A kind, or its subject, such as `halt`. */
  kind: z
    .string()
    .regex(/^[a-z_.]{1,64}$/)
    .optional(),
  stage: z.enum(STAGES).optional(),
  outcome: z.enum(OUTCOMES).optional(),
  reason: z.enum(REASONS).optional(),
  layer: z.enum(LAYERS).optional(),
  text: nameField.optional(),
  before: positionField.optional(),
});
export type LedgerFilter = z.infer<typeof ledgerFilterSchema>;

type FoundEntry = Pick<Entry, "seq" | "leaf">;

/** The first position at or after a time. Times follow positions, unless a clock was set back. */
async function positionAt(db: Db, at: number, size: number): Promise<number> {
  let [low, high] = [1, size + 1];
  while (low < high) {
    const middle = Math.floor((low + high) / 2);
    const entry = await db.$unfiltered.entry.findUnique({ where: { seq: middle }, select: { at: true } });
    if ((entry?.at ?? 0) < at) low = middle + 1;
    else high = middle;
  }
  return low;
}

/** The positions that a period spans. With no entry in it, `last` is the one before `first`. */
export async function stretchOf(db: Db, { from, to }: Pick<LedgerFilter, "from" | "to">, size: number) {
  return {
    first: from === undefined ? 1 : await positionAt(db, from, size),
    last: to === undefined ? size : (await positionAt(db, to + 1, size)) - 1,
  };
}

async function planOf(db: Db, filter: LedgerFilter): Promise<{ search: Search; stride: number }> {
  const { agent, run: name, person, kind = "step", outcome = "proceed", reason } = filter;
  if (name !== undefined) {
    const runs = await db.run.findMany({ where: { name, agent }, select: { id: true }, take: MAX_RUNS_OF_ONE_NAME });
    const runIds = runs.map(({ id }) => id);
    return { search: { ...filter, runIds, notable: false }, stride: Number.POSITIVE_INFINITY };
  }
  const notable = person !== undefined || reason !== undefined || kind !== "step" || outcome !== "proceed";
  return { search: { ...filter, notable }, stride: notable ? ENTRIES_PER_NOTABLE_WINDOW : ENTRIES_PER_WINDOW };
}

/** No step of the agents in view lies between this position and `before`. */
async function lastStepBefore(db: Db, agent: string | undefined, before: number): Promise<number> {
  const { _max } = await db.run.aggregate({ where: { agent, id: { lt: before } }, _max: { lastSeq: true } });
  return _max.lastSeq ?? 0;
}

/** Newest first, a page at a time. A page may be empty. `before` is where the search goes on, or null at its end. */
export async function* scanLedger(
  db: Db,
  filter: LedgerFilter,
  pageSize = PAGE_SIZE,
): AsyncGenerator<{ rows: FoundEntry[]; before: number | null }> {
  const { search, stride } = await planOf(db, filter);
  const { first, last } = await stretchOf(db, filter, (await readHead(db)).size);
  let before = Math.min(filter.before ?? last + 1, last + 1);
  /** A search for text reads all the content in its window, so the window is bounded in bytes too. */
  async function narrowed(start: number): Promise<number> {
    const sizes = await sizesToSearch(db, search, { start, before, limit: ENTRIES_PER_WINDOW });
    const fitting = firstPage(sizes);
    return fitting.length < sizes.length || sizes.length === ENTRIES_PER_WINDOW ? (fitting.at(-1) ?? start) : start;
  }
  // An agent or a team may have been idle for most of the ledger. There, only its notable entries are left to find.
  let mayBeIdle = stride === ENTRIES_PER_WINDOW && !filter.text && !!(filter.agent ?? db.$sight?.tags);
  let idleFrom = before;
  while (before > first) {
    const isIdle = before > idleFrom;
    const widest = Math.max(first, isIdle ? Math.max(idleFrom, before - ENTRIES_PER_NOTABLE_WINDOW) : before - stride);
    const start = filter.text === undefined ? widest : await narrowed(widest);
    const rows = await newestMatching(
      db,
      { ...search, notable: search.notable || isIdle },
      { start, before, limit: pageSize },
    );
    before = rows.length === pageSize ? (rows.at(-1)?.seq ?? start) : start;
    if (mayBeIdle && !isIdle && rows.length === 0) {
      idleFrom = (await lastStepBefore(db, filter.agent, before)) + 1;
      mayBeIdle = idleFrom < before;
    }
    yield { rows, before: before > first ? before : null };
  }
}

export async function searchLedger(db: Db, filter: LedgerFilter) {
  const deadline = performance.now() + SEARCH_BUDGET_MS;
  const found: FoundEntry[] = [];
  for await (const { rows, before } of scanLedger(db, filter)) {
    found.push(...rows);
    const last = found[PAGE_SIZE - 1];
    if (last)
      return {
        rows: found.slice(0, PAGE_SIZE),
        next: before === null && found.length === PAGE_SIZE ? null : last.seq,
        cutShort: false,
      };
    if (before !== null && performance.now() > deadline) return { rows: found, next: before, cutShort: true };
  }
  return { rows: found, next: null, cutShort: false };
}
