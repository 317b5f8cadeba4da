// The Instance table, as the write path keeps it.

import { LRUCache } from "lru-cache";
import { insertRows } from "@/lib/base/db/rows";
import type { Db, Instance } from "@/lib/base/db/types";
import { groupBy } from "@/lib/base/lists";
import { SECOND_MS } from "@/lib/base/time";
import type { Batch, Cache } from "@/lib/ledger/memory";
import type { Tx } from "@/lib/ledger/transaction";
import { idOf, namesOf } from "./identity";
import { deleteInstance, isConnected, lowerFirstSeq } from "./store";

/** An instance's row is written again only this often, so that an ordinary step writes nothing here. */
const LAST_SEEN_PRECISION_MS = 10 * SECOND_MS;
const MAX_CACHED_INSTANCES = 100_000;

const CHANGING_COLUMNS = ["coreId", "probedAt", "answeredAt", "labels"] as const;
type Change = Partial<Pick<Instance, (typeof CHANGING_COLUMNS)[number]>>;

const lastSaved: Cache<LRUCache<string, number>> = {
  create: () => new LRUCache({ maxSize: MAX_CACHED_INSTANCES, sizeCalculation: () => 1 }),
  survives: (_cache, kinds) => !kinds.includes("instance.retired"),
};

interface Changes {
  now: number;
  /** The position of the transaction's first entry. */
  firstSeq: number;
  heard: Map<string, Change>;
  /** Instances that took over a permit, and its position. */
  takeovers: [id: string, seq: number][];
  /** Streams that have closed, and the core that held them. */
  closed: { coreId: string; ids: Set<string> };
}

async function saveHeard(db: Db, { now, firstSeq, heard }: Changes): Promise<void> {
  // One statement for each set of columns, since the others must keep their values.
  for (const alike of groupBy(heard, ([, change]) => Object.keys(change).join()).values()) {
    const rows = alike.map(([id, change]) => {
      const { agent, instance: name } = namesOf(id);
      return { id, agent, name, firstSeenAt: now, firstSeq, lastSeenAt: now, ...change };
    });
    const changed = CHANGING_COLUMNS.filter((column) => rows.some((row) => column in row));
    await insertRows(db, "Instance", rows, { key: ["id"], replace: ["lastSeenAt", ...changed] });
  }
}

const presenceChanges: Batch<Changes> = {
  create: () => ({ now: 0, firstSeq: 0, heard: new Map(), takeovers: [], closed: { coreId: "", ids: new Set() } }),
  async flush(db, changes) {
    await saveHeard(db, changes);
    for (const [id, seq] of changes.takeovers) await lowerFirstSeq(db, id, seq);
    const { coreId, ids } = changes.closed;
    // By now the instance may have a new stream on another core.
    if (ids.size > 0) await db.instance.updateMany({ where: { coreId, id: { in: [...ids] } }, data: { coreId: null } });
  },
};

export function markHeard(tx: Tx, id: string, change: Change = {}): void {
  const changes = tx.batch(presenceChanges);
  changes.now = tx.now;
  changes.firstSeq = tx.nextSeq - tx.appended.length;
  changes.heard.set(id, { ...changes.heard.get(id), ...change });
  if (change.coreId) changes.closed.ids.delete(id);
  tx.cache(lastSaved).set(id, tx.now);
}

export function markSeen(tx: Tx, agent: string, instance?: string): void {
  const id = idOf(agent, instance);
  if (Math.abs(tx.now - (tx.cache(lastSaved).get(id) ?? 0)) >= LAST_SEEN_PRECISION_MS) markHeard(tx, id);
}

/** The permit counts as this instance's, though it may be older. */
export function markTakeover(tx: Tx, id: string, permitSeq: number): void {
  tx.batch(presenceChanges).takeovers.push([id, permitSeq]);
}

export function markStreamClosed(tx: Tx, id: string, coreId: string): void {
  const { closed } = tx.batch(presenceChanges);
  closed.coreId = coreId;
  closed.ids.add(id);
}

export async function removeInstance(tx: Tx, id: string): Promise<boolean> {
  tx.cache(lastSaved).delete(id);
  const unsaved = tx.batch(presenceChanges).heard.delete(id);
  return (await deleteInstance(tx.db, id)) || unsaved;
}

/** As they are stored. */
export async function labelsOf(tx: Tx, id: string): Promise<string | null> {
  const unsaved = tx.batch(presenceChanges).heard.get(id)?.labels;
  if (unsaved !== undefined) return unsaved;
  const row = await tx.db.instance.findUnique({ where: { id }, select: { labels: true } });
  return row?.labels ?? null;
}

export async function hasStream(tx: Tx, id: string): Promise<boolean> {
  const { heard, closed } = tx.batch(presenceChanges);
  if (closed.ids.has(id)) return false;
  if (heard.get(id)?.coreId) return true;
  return isConnected(tx.db, id, tx.now);
}
