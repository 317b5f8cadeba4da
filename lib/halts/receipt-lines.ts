import { insertRows, type OnConflict, queryRows } from "@/lib/db/sql";
import type { LateAct, ReceiptLine } from "@/lib/db/types";
import type { Batch } from "@/lib/ledger/memory";
import type { Tx } from "@/lib/ledger/transaction";

const CHANGING_COLUMNS = ["stoppingAt", "stoppedAt", "blockedAt", "finishing", "retiredAt", "retiredBy"];
const REPLACE_LINE: OnConflict = {
  key: ["haltId", "instanceId"],
  update: Object.fromEntries(CHANGING_COLUMNS.map((column) => [column, "replace"])),
};

const receiptChanges: Batch<{ lines: Map<string, ReceiptLine>; lateActs: LateAct[] }> = {
  create: () => ({ lines: new Map(), lateActs: [] }),
  async flush(db, { lines, lateActs }) {
    await insertRows(db, "ReceiptLine", [...lines.values()], REPLACE_LINE);
    await insertRows(db, "LateAct", lateActs);
  },
};

export async function findLine(tx: Tx, haltId: string, instanceId: string): Promise<ReceiptLine | undefined> {
  const sql = `SELECT * FROM "ReceiptLine" WHERE "haltId" = ? AND "instanceId" = ?`;
  const changed = tx.batch(receiptChanges).lines.get(`${haltId} ${instanceId}`);
  return changed ?? (await queryRows<ReceiptLine>(tx.db, sql, haltId, instanceId))[0];
}

/** For an instance that was not known when the halt began. */
export const newLine = (haltId: string, instanceId: string, joinedAt: number): ReceiptLine => ({
  haltId,
  instanceId,
  joinedAt,
  stoppingAt: null,
  stoppedAt: null,
  blockedAt: null,
  finishing: null,
  retiredAt: null,
  retiredBy: null,
});

export function saveLine(tx: Tx, line: ReceiptLine): void {
  tx.batch(receiptChanges).lines.set(`${line.haltId} ${line.instanceId}`, line);
}

/** An instance that is heard from has not retired after all. */
export const revived = (line: ReceiptLine): ReceiptLine => ({ ...line, retiredAt: null, retiredBy: null });

export function saveLateAct(tx: Tx, act: LateAct): void {
  tx.batch(receiptChanges).lateActs.push(act);
}
