import { LRUCache } from "lru-cache";
import { insertRows, type OnConflict } from "@/lib/base/db/rows";
import type { LateAct, ReceiptLine } from "@/lib/base/db/types";
import { labelsOf } from "@/lib/features/kill-switch/instances/presence";
import type { Batch, Cache } from "@/lib/ledger/memory";
import type { Tx } from "@/lib/ledger/transaction";
import { haltsListing, linesOf } from "./store";

const REPLACE_LINE: OnConflict<"ReceiptLine"> = {
  key: ["haltId", "instanceId"],
  replace: [
    "stoppingAt",
    "stoppedAt",
    "stoppedSeq",
    "blockedAt",
    "finishing",
    "retiredAt",
    "retiredBy",
    "resumedAt",
    "widenedAt",
    "labels",
    "force",
  ],
};

const receiptChanges: Batch<{ lines: Map<string, ReceiptLine>; lateActs: LateAct[] }> = {
  create: () => ({ lines: new Map(), lateActs: [] }),
  async flush(db, { lines, lateActs }) {
    await insertRows(db, "ReceiptLine", [...lines.values()], REPLACE_LINE);
    await insertRows(db, "LateAct", lateActs);
  },
};

const MAX_CACHED_LINES = 50_000;
/** When this many instances have answered one halt, the rest are on their way, and one query reads them all. */
const READ_WHOLE_AFTER_MISSES = 32;

const keyOf = (haltId: string, instanceId: string): string => `${haltId} ${instanceId}`;

const knownLines: Cache<{ lines: LRUCache<string, ReceiptLine>; misses: LRUCache<string, number> }> = {
  create: () => ({
    lines: new LRUCache({ maxSize: MAX_CACHED_LINES, sizeCalculation: () => 1 }),
    misses: new LRUCache({ max: 100 }),
  }),
};

export async function findLine(tx: Tx, haltId: string, instanceId: string): Promise<ReceiptLine | undefined> {
  const [key, { lines, misses }] = [keyOf(haltId, instanceId), tx.cache(knownLines)];
  const known = tx.batch(receiptChanges).lines.get(key) ?? lines.get(key);
  if (known) return known;
  misses.set(haltId, (misses.get(haltId) ?? 0) + 1);
  const read = await linesOf(tx.db, haltId, misses.get(haltId) === READ_WHOLE_AFTER_MISSES ? undefined : instanceId);
  // A line that is cached already may hold changes that are not written yet.
  for (const line of read)
    if (!lines.has(keyOf(haltId, line.instanceId))) lines.set(keyOf(haltId, line.instanceId), line);
  return read.find((line) => line.instanceId === instanceId);
}

/** The instance's lines on the receipts of halts in force. */
export async function linesOfInstance(tx: Tx, instanceId: string): Promise<ReceiptLine[]> {
  const unwritten = [...tx.batch(receiptChanges).lines.values()].filter((line) => line.instanceId === instanceId);
  const lines: ReceiptLine[] = [];
  for (const haltId of new Set([
    ...(await haltsListing(tx.db, instanceId)),
    ...unwritten.map(({ haltId }) => haltId),
  ])) {
    const line = await findLine(tx, haltId, instanceId);
    if (line) lines.push(line);
  }
  return lines;
}

/** `joinedAt` is for an instance that was not known when the halt began. */
export const newLine = async (
  tx: Tx,
  haltId: string,
  instanceId: string,
  joinedAt: number | null,
): Promise<ReceiptLine> => ({
  haltId,
  instanceId,
  joinedAt,
  stoppingAt: null,
  stoppedAt: null,
  stoppedSeq: null,
  blockedAt: null,
  finishing: null,
  retiredAt: null,
  retiredBy: null,
  resumedAt: null,
  widenedAt: null,
  labels: await labelsOf(tx, instanceId),
  force: null,
});

export function saveLine(tx: Tx, line: ReceiptLine): void {
  const key = keyOf(line.haltId, line.instanceId);
  tx.batch(receiptChanges).lines.set(key, line);
  tx.cache(knownLines).lines.set(key, line);
}

/** An instance that is heard from has not retired after all. */
export const revived = (line: ReceiptLine): ReceiptLine => ({ ...line, retiredAt: null, retiredBy: null });

export function saveLateAct(tx: Tx, act: LateAct): void {
  tx.batch(receiptChanges).lateActs.push(act);
}
