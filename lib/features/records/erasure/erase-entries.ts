// The one way in which content leaves the ledger, on request or by age. The caller appends the entry that explains it.

import { noteOldPages } from "@/lib/base/db/old-pages";
import { deleteRows, isListed, queryRows } from "@/lib/base/db/sql";
import type { Db, Entry } from "@/lib/base/db/types";
import { groupBy } from "@/lib/base/lists";
import { forgetChoices } from "@/lib/features/peers/erase-choices";
import { forgetRuns } from "@/lib/features/runs/live-runs";
import { ENTRY_SIZE, type EntrySize, firstPage } from "@/lib/ledger/pages";
import type { Tx } from "@/lib/ledger/transaction";
import { eraseNotes } from "./guards";

/** Small enough that steps and halts never wait long behind an erasure. */
export const MAX_ENTRIES_PER_WRITE = 500;

export type ErasedEntry = Pick<Entry, "seq" | "agent" | "stage" | "notes"> & { runId: number };

/** As many of the entries that meet a condition as one write can take. */
export async function nextToErase(db: Db, condition: string, ...values: (string | number)[]): Promise<number[]> {
  const sql = `SELECT ${ENTRY_SIZE} FROM "Entry" WHERE ${condition} LIMIT ${MAX_ENTRIES_PER_WRITE}`;
  return firstPage(await queryRows<EntrySize>(db, sql, ...values));
}

/** Erases those that belong to a run and have content, and what other tables repeat of them. Returns them by run. */
export async function eraseEntries(tx: Tx, seqs: number[]): Promise<Map<number, ErasedEntry[]>> {
  const { db } = tx;
  const which = `"seq" ${isListed(db)} AND "runId" IS NOT NULL AND "content" IS NOT NULL`;
  const columns = `"seq", "agent", "runId", "stage", "notes"`;
  const listed = JSON.stringify(seqs);
  const entries = await queryRows<ErasedEntry>(db, `SELECT ${columns} FROM "Entry" WHERE ${which}`, listed);
  const byRun = groupBy(entries, ({ runId }) => runId);
  if (entries.length === 0) return byRun;

  // With its salt gone, the digest in the leaf says nothing about the content. The body's digest could confirm a guess.
  const blank = `"content" = NULL, "salt" = NULL, "bodyDigest" = NULL, "notes" = NULL`;
  await db.$statements.change(`UPDATE "Entry" SET ${blank} WHERE ${which}`, [listed]);
  await eraseNotes(tx, entries);
  for (const table of ["HeldStep", "ResourceMove"] as const) await deleteRows(db, table, "seq", seqs);
  const deciders = entries.flatMap(({ agent, stage }) => (stage === "decide" && agent !== null ? agent : []));
  for (const agent of new Set(deciders)) await forgetChoices(db, agent);
  forgetRuns(tx, byRun.keys());
  await noteOldPages(tx.db, "content");
  return byRun;
}
