import { deleteRows, insertRows } from "@/lib/base/db/rows";
import type { Permit } from "@/lib/base/db/types";
import type { Batch } from "@/lib/ledger/memory";
import type { Tx } from "@/lib/ledger/transaction";
import { setPermitHolder } from "./store";

const permitChanges: Batch<{ opened: Permit[]; moved: Map<number, string | null>; closed: number[] }> = {
  create: () => ({ opened: [], moved: new Map(), closed: [] }),
  async flush(db, { opened, moved, closed }) {
    await insertRows(db, "Permit", opened);
    for (const [seq, instance] of moved) await setPermitHolder(db, seq, instance);
    await deleteRows(db, "Permit", closed);
  },
};

export function openPermit(tx: Tx, permit: Permit): void {
  tx.batch(permitChanges).opened.push(permit);
}

export function movePermit(tx: Tx, seq: number, instance: string | undefined): void {
  tx.batch(permitChanges).moved.set(seq, instance ?? null);
}

export function closePermit(tx: Tx, seq: number): void {
  tx.batch(permitChanges).closed.push(seq);
}
