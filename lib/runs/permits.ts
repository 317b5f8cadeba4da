import { deleteRows, insertRows } from "@/lib/db/sql";
import type { Permit } from "@/lib/db/types";
import type { Batch } from "@/lib/ledger/memory";
import type { Tx } from "@/lib/ledger/transaction";

const permitChanges: Batch<{ opened: Permit[]; closed: number[] }> = {
  create: () => ({ opened: [], closed: [] }),
  async flush(db, { opened, closed }) {
    await insertRows(db, "Permit", opened);
    await deleteRows(db, "Permit", "seq", closed);
  },
};

export function openPermit(tx: Tx, permit: Permit): void {
  tx.batch(permitChanges).opened.push(permit);
}

export function closePermit(tx: Tx, seq: number): void {
  tx.batch(permitChanges).closed.push(seq);
}
