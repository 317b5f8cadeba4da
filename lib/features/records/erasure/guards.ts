// An erasure must not lift a guard. A run that may still act keeps the marks of an injection until it has gone quiet.

import { noteOldPages } from "@/lib/base/db/old-pages";
import { deleteRows, insertRows, isListed, queryRows } from "@/lib/base/db/sql";
import type { Db, Entry } from "@/lib/base/db/types";
import { groupBy } from "@/lib/base/lists";
import { fromStored } from "@/lib/base/parse";
import { DAY_MS } from "@/lib/base/time";
import { forgetRuns } from "@/lib/features/runs/live-runs";
import type { Store } from "@/lib/ledger/store";
import type { Tx } from "@/lib/ledger/transaction";
import { erasedNotes, hasInjectionMarks } from "@/lib/rules/erased-notes";

/** No run says that it is over, so one counts as live for this long after its latest step. */
export const LIVE_MS = DAY_MS;
const MAX_MARKS_PER_WRITE = 200;

type Noted = Pick<Entry, "seq" | "notes"> & { runId: number };

async function liveAmong({ db, now }: Tx, runIds: number[]): Promise<Set<number>> {
  const sql = `SELECT "id" FROM "Run" WHERE "id" ${isListed(db)} AND "lastAt" > ?`;
  const rows = await queryRows<{ id: number }>(db, sql, JSON.stringify([...new Set(runIds)]), now - LIVE_MS);
  return new Set(rows.map(({ id }) => id));
}

/** Writes back what may stay of the notes that these entries had. */
export async function eraseNotes(tx: Tx, entries: Noted[]): Promise<void> {
  const { db } = tx;
  const runIds = entries.map(({ runId }) => runId);
  const live = await liveAmong(tx, runIds);
  const remains = entries.map(({ seq, runId, notes }) => ({
    seq,
    runId,
    notes: erasedNotes(fromStored(notes ?? "{}"), { keepMarks: live.has(runId) }),
  }));
  for (const [notes, alike] of groupBy(remains, ({ notes }) => JSON.stringify(notes))) {
    if (notes === "{}") continue;
    const seqs = JSON.stringify(alike.map(({ seq }) => seq));
    await db.$statements.change(`UPDATE "Entry" SET "notes" = ? WHERE "seq" ${isListed(db)}`, [notes, seqs]);
  }
  const marked = remains.filter(({ notes }) => hasInjectionMarks(notes)).map(({ seq, runId }) => ({ seq, runId }));
  await insertRows(db, "KeptMarks", marked);
}

const dueMarks = (db: Db, now: number) =>
  queryRows<Noted>(
    db,
    `SELECT k."seq", k."runId", e."notes" FROM "KeptMarks" k JOIN "Run" r ON r."id" = k."runId"
     JOIN "Entry" e ON e."seq" = k."seq" WHERE r."lastAt" <= ? LIMIT ${MAX_MARKS_PER_WRITE}`,
    now - LIVE_MS,
  );

export async function eraseMarksOfQuietRuns(store: Store, stopped?: AbortSignal): Promise<void> {
  while (!stopped?.aborted && (await dueMarks(store.db, store.now())).length > 0) {
    await store.writer.write(async (tx) => {
      const due = await dueMarks(tx.db, tx.now);
      const [seqs, runIds] = [due.map(({ seq }) => seq), due.map(({ runId }) => runId)];
      await deleteRows(tx.db, "KeptMarks", "seq", seqs);
      await eraseNotes(tx, due);
      forgetRuns(tx, runIds);
      await noteOldPages(tx.db, "content");
    });
  }
}
