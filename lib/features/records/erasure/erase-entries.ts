// The one way in which content leaves the ledger, on request or by age. The caller appends the entry that explains it,
// and calls `rebuildStaleHabits` after its last write.

import { noteOldPages } from "@/lib/base/db/old-pages";
import { deleteRows } from "@/lib/base/db/rows";
import { groupBy } from "@/lib/base/lists";
import { noteStaleHabits } from "@/lib/features/peers/erase-choices";
import { forgetCalls } from "@/lib/features/runs/call-logs";
import { forgetRuns } from "@/lib/features/runs/live-runs";
import type { Tx } from "@/lib/ledger/transaction";
import { eraseNotes } from "./guards";
import { blankEntries, type ErasedEntry } from "./store";

/** Erases those that belong to a run and have content, and what other tables repeat of them. Returns them by run. */
export async function eraseEntries(tx: Tx, seqs: number[]): Promise<Map<number, ErasedEntry[]>> {
  const { db } = tx;
  const entries = await blankEntries(db, seqs);
  const byRun = groupBy(entries, ({ runId }) => runId);
  if (entries.length === 0) return byRun;

  await eraseNotes(tx, entries);
  await deleteRows(db, "HeldStep", seqs);
  const deciders = entries.flatMap(({ agent, stage }) => (stage === "decide" && agent !== null ? agent : []));
  for (const agent of new Set(deciders)) await noteStaleHabits(db, agent);
  forgetRuns(tx, byRun.keys());
  forgetCalls(tx, entries);
  await noteOldPages(tx.db, "content");
  return byRun;
}
