// Runs as the write path holds them: a bounded cache over the Run table and the run's entries.

import { LRUCache } from "lru-cache";
import { insertRows, type OnConflict } from "@/lib/base/db/rows";
import type { Run } from "@/lib/base/db/types";
import { HOUR_MS } from "@/lib/base/time";
import { anyOf } from "@/lib/ledger/kinds";
import type { Batch, Cache } from "@/lib/ledger/memory";
import type { Tx } from "@/lib/ledger/transaction";
import { emptyAccount } from "@/lib/rules/run/account";
import { RunHistory } from "@/lib/rules/run/history";
import { deleteSummaries, runNamed } from "./store";

const MAX_CACHED_RUN_BYTES = 24 * 1024 * 1024;
/** Rough sizes in memory, to bound the cache by. */
const RUN_BYTES = 6000;
/** Sizes are rounded up to this, so that most steps need not tell the cache. */
const SIZE_UNIT_BYTES = 8192;
/** Another core may have erased the marks of a run that has long been quiet, which appends no entry. */
const MAX_QUIET_MS = HOUR_MS;

export interface LiveRun {
  row: Run;
  /** Read it through `historyOf`, which brings it up to date. */
  history: RunHistory;
  historySeq: number;
  /** The last entry that its summary covers, or 0. */
  summarySeq: number;
  summaryBytes: number;
  recentBytes: number;
  /** What the cache counts it as. */
  size: number;
  /** The cache's generation when the row was read. */
  generation: number;
  /** It has just gained a parent, and the table in which halts find it does not say so yet. */
  hasNewParent?: boolean;
}

/** A run, then its ancestors in the order of `ancestorsOf`. */
export type Lineage = [LiveRun, ...LiveRun[]];

const keyOf = (agent: string, name: string): string => `${agent}\0${name}`;

const sizeOf = ({ summaryBytes, recentBytes }: LiveRun): number =>
  Math.min(
    Math.ceil((RUN_BYTES + summaryBytes + recentBytes) / SIZE_UNIT_BYTES) * SIZE_UNIT_BYTES,
    MAX_CACHED_RUN_BYTES / 2,
  );

class RunCache {
  /** Goes up whenever another writer appends, which may have changed any row. */
  generation = 0;
  readonly keysById = new Map<number, string>();
  readonly runs = new LRUCache<string, LiveRun>({
    maxSize: MAX_CACHED_RUN_BYTES,
    dispose: (run, _key, why) => why !== "set" && this.keysById.delete(run.row.id),
  });

  keep(run: LiveRun): void {
    const key = keyOf(run.row.agent, run.row.name);
    // The cache takes a new size only with a new value.
    this.runs.delete(key);
    run.size = sizeOf(run);
    this.runs.set(key, run, { size: run.size });
    this.keysById.set(run.row.id, key);
  }
}

const runCache: Cache<RunCache> = {
  create: () => new RunCache(),
  survives(cache, kinds) {
    cache.generation += 1;
    return !kinds.some(anyOf("content.*"));
  },
};

export const ACCOUNT_COLUMNS = [
  "spentTokens",
  "spentMicroUsd",
  "reservedTokens",
  "reservedMicroUsd",
  "toolCalls",
  "estimatedTokens",
] as const;
const PROGRESS_COLUMNS = ["lastAt", "lastSeq", "steps", "cycles", "extraCycles", "outcome", "conversationId"] as const;
const PARENT_COLUMNS = ["parentId", "laterParentIds"] as const;
const REPLACE_RUN: OnConflict<"Run"> = {
  key: ["id"],
  replace: [
    ...PARENT_COLUMNS,
    ...PROGRESS_COLUMNS,
    "haltReason",
    "haltSeq",
    "reopenedSeq",
    "heldBy",
    "markedSeq",
    ...ACCOUNT_COLUMNS,
  ],
};

/** Runs that this transaction has used. They stay here even if the cache evicts them meanwhile. */
const usedRuns: Batch<{ byKey: Map<string, LiveRun | undefined>; byId: Map<number, LiveRun>; changed: Set<Run> }> = {
  create: () => ({ byKey: new Map(), byId: new Map(), changed: new Set() }),
  flush: (db, { changed }) => insertRows(db, "Run", [...changed], REPLACE_RUN),
};

function use(tx: Tx, run: LiveRun): LiveRun {
  const used = tx.batch(usedRuns);
  used.byKey.set(keyOf(run.row.agent, run.row.name), run);
  used.byId.set(run.row.id, run);
  return run;
}

const unread = () => ({
  history: new RunHistory(),
  historySeq: 0,
  summarySeq: 0,
  summaryBytes: 0,
  recentBytes: 0,
  size: 0,
});

function adopt(tx: Tx, row: Run): LiveRun {
  const cache = tx.cache(runCache);
  const cached = cache.runs.get(keyOf(row.agent, row.name));
  const known = cached && tx.now - cached.row.lastAt < MAX_QUIET_MS ? cached : unread();
  const run = Object.assign(known, { row, generation: cache.generation });
  cache.keep(run);
  return use(tx, run);
}

function fromCache(tx: Tx, key: string | undefined): LiveRun | undefined {
  const cache = tx.cache(runCache);
  const run = key === undefined ? undefined : cache.runs.get(key);
  return run?.generation === cache.generation ? use(tx, run) : undefined;
}

export async function findRun(tx: Tx, agent: string, name: string): Promise<LiveRun | undefined> {
  const key = keyOf(agent, name);
  const { byKey } = tx.batch(usedRuns);
  const known = byKey.get(key) ?? fromCache(tx, key);
  if (known || byKey.has(key)) return known;
  const row = await runNamed(tx.db, agent, name);
  if (!row) byKey.set(key, undefined);
  return row && adopt(tx, row);
}

export async function runById(tx: Tx, id: number): Promise<LiveRun> {
  const known = tx.batch(usedRuns).byId.get(id) ?? fromCache(tx, tx.cache(runCache).keysById.get(id));
  return known ?? adopt(tx, await tx.db.run.findUniqueOrThrow({ where: { id } }));
}

/** Its id is the position of the entry that is appended next. */
export function beginRun(tx: Tx, identity: Pick<Run, "agent" | "name" | "parentId" | "conversation">): LiveRun {
  const progress = {
    startedAt: tx.now,
    lastAt: tx.now,
    lastSeq: 0,
    steps: 0,
    cycles: 0,
    extraCycles: 0,
    outcome: "proceed",
  };
  const standing = { haltReason: null, haltSeq: null, reopenedSeq: null, heldBy: null, markedSeq: null };
  const account = { ...emptyAccount(), estimatedTokens: null };
  return adopt(tx, {
    id: tx.nextSeq,
    ...identity,
    laterParentIds: null,
    conversationId: null,
    ...progress,
    ...standing,
    ...account,
  });
}

/** Call it after changing a run's row. */
export function saveRun(tx: Tx, run: LiveRun): void {
  tx.batch(usedRuns).changed.add(run.row);
}

/** Call it after changing what a run holds in memory. */
export function resizeRun(tx: Tx, run: LiveRun): void {
  if (sizeOf(run) !== run.size) tx.cache(runCache).keep(run);
}

const erasedRuns: Batch<number[]> = { create: () => [], flush: deleteSummaries };

/** After an erasure, so that what checks remembered of the content goes too. */
export function forgetRuns(tx: Tx, ids: Iterable<number>): void {
  const { runs, keysById } = tx.cache(runCache);
  for (const id of ids) {
    runs.delete(keysById.get(id) ?? "");
    tx.batch(erasedRuns).push(id);
  }
}
