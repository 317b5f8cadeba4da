// An erasure must not lift a guard. A run that may still act keeps the marks of an injection until it has gone quiet.

import { noteOldPages } from "@/lib/base/db/old-pages";
import { deleteRows, insertRows } from "@/lib/base/db/rows";
import type { Db } from "@/lib/base/db/types";
import { groupBy } from "@/lib/base/lists";
import { DAY_MS } from "@/lib/base/time";
import { forgetRuns } from "@/lib/features/runs/live-runs";
import { readNotes, writeNotes } from "@/lib/features/runs/stored-notes";
import type { Store } from "@/lib/ledger/store";
import type { Tx } from "@/lib/ledger/transaction";
import { erasedNotes, hasInjectionMarks } from "@/lib/rules/judging/erased-notes";
import { marksOfRunsQuietSince, type Noted, setNotes } from "./store";

/** No run says that it is over, so one counts as live for this long after its latest step. */
export const LIVE_MS = DAY_MS;

/** Writes back what may stay of the notes that these entries had. */
export async function eraseNotes(tx: Tx, entries: Noted[]): Promise<void> {
  const { db } = tx;
  const runIds = entries.map(({ runId }) => runId);
  const where = { id: { in: runIds }, lastAt: { gt: tx.now - LIVE_MS } };
  const live = new Set((await db.run.findMany({ where, select: { id: true } })).map(({ id }) => id));
  const remains = entries.map(({ seq, runId, notes }) => ({
    seq,
    runId,
    notes: erasedNotes(readNotes(tx, notes), { keepMarks: live.has(runId) }),
  }));
  const written = groupBy(remains, ({ notes }) => writeNotes(tx, notes, { hidesText: hasInjectionMarks(notes) }) ?? "");
  for (const [notes, alike] of written) {
    const seqs = alike.map(({ seq }) => seq);
    if (notes) await setNotes(db, seqs, notes);
  }
  const marked = remains.filter(({ notes }) => hasInjectionMarks(notes)).map(({ seq, runId }) => ({ seq, runId }));
  await insertRows(db, "KeptMarks", marked);
}

const dueMarks = (db: Db, now: number) => marksOfRunsQuietSince(db, now - LIVE_MS);

export async function eraseMarksOfQuietRuns(store: Store, stopped?: AbortSignal): Promise<void> {
  while (!stopped?.aborted && (await dueMarks(store.db, store.now())).length > 0) {
    await store.writer.write(async (tx) => {
      const due = await dueMarks(tx.db, tx.now);
      const [seqs, runIds] = [due.map(({ seq }) => seq), due.map(({ runId }) => runId)];
      await deleteRows(tx.db, "KeptMarks", seqs);
      await eraseNotes(tx, due);
      forgetRuns(tx, runIds);
      await noteOldPages(tx.db, "content");
    });
  }
}
