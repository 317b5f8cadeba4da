// An erasure can cover more runs than Prisma takes in one list.
import { z } from "zod";
import { among, holdsText, type Sql, sql, TABLES } from "@/lib/base/db/sql";
import type { Db } from "@/lib/base/db/types";
import { runsAround, type Turn, turnsOf } from "@/lib/features/runs/store";
import { kindIn, leavesWhere, NOTABLE, sizesWhere } from "@/lib/ledger/entry-store";
import { firstPage } from "@/lib/ledger/pages";

/** Small enough that a halt never waits long behind an erasure. A larger entry has a write to itself. */
export const MAX_ENTRIES_PER_WRITE = 200;
const MAX_BYTES_PER_WRITE = 512 * 1024;
const MAX_MARKS_PER_WRITE = 200;

const runRow = TABLES.Run.pick({ id: true, agent: true, name: true });

export const otherTurnsOf = (db: Db, run: Turn) =>
  sql`SELECT "id", "agent", "name" FROM "Run" WHERE "id" IN (${turnsOf(run)}) AND "id" <> ${run.id}`.rows(db, runRow);

export const childrenOf = (db: Db, ids: number[]) =>
  sql`SELECT "id", "agent", "name" FROM "Run"
    WHERE "parentId" IS NOT NULL AND "parentId" ${among(ids)}`.rows(db, runRow);

const heldRow = z.object({ seq: z.number(), bytes: z.number() });

/** A hold's copy of its step goes in the same write, and is large even where the ledger keeps nothing. */
async function forOneWrite(db: Db, condition: Sql): Promise<number[]> {
  const sizes = await sizesWhere(db, sql`${condition} LIMIT ${MAX_ENTRIES_PER_WRITE}`);
  const copies = await sql`SELECT "seq", octet_length("sealed") AS "bytes" FROM "HeldStep"
    WHERE "seq" ${among(sizes.map(({ seq }) => seq))}`.rows(db, heldRow);
  const held = new Map(copies.map(({ seq, bytes }) => [seq, bytes]));
  const totals = sizes.map(({ seq, bytes }) => ({ seq, bytes: bytes + (held.get(seq) ?? 0) }));
  return firstPage(totals, MAX_BYTES_PER_WRITE);
}

export const nextEntriesAfter = (db: Db, seq: number) => forOneWrite(db, sql`"seq" > ${seq} ORDER BY "seq"`);

/** In the order of the index, from where the last write ended, so that no write reads what is already erased. */
export const nextEntriesOfRuns = (db: Db, ids: number[], after: { runId: number; seq: number }, upTo: number) =>
  forOneWrite(
    db,
    sql`"runId" ${among(ids)} AND ("runId", "seq") > (${after.runId}, ${after.seq}) AND "seq" <= ${upTo}
    AND NOT ${kindIn("content.erased")} AND "content" IS NOT NULL ORDER BY "runId", "seq"`,
  );

const notedRow = TABLES.Entry.pick({ seq: true, notes: true }).extend({ runId: z.number() });
const erasedRow = notedRow.extend({ agent: z.string().nullable(), stage: z.string().nullable() });
export type Noted = z.infer<typeof notedRow>;
export type ErasedEntry = z.infer<typeof erasedRow>;

/** Takes the content from those that belong to a run and have some. Returns them, with the notes that they had. */
export async function blankEntries(db: Db, seqs: number[]): Promise<ErasedEntry[]> {
  const which = sql`"seq" ${among(seqs)} AND "runId" IS NOT NULL AND "content" IS NOT NULL`;
  const entries = await sql`SELECT "seq", "agent", "runId", "stage", "notes" FROM "Entry"
    WHERE ${which}`.rows(db, erasedRow);
  // With its salt gone, the digest in the leaf says nothing about the content. The body's digest could confirm a guess.
  await sql`UPDATE "Entry" SET "content" = NULL, "salt" = NULL, "bodyDigest" = NULL, "notes" = NULL
  WHERE ${which}`.run(db);
  return entries;
}

export const setNotes = (db: Db, seqs: number[], notes: string) =>
  sql`UPDATE "Entry" SET "notes" = ${notes} WHERE "seq" ${among(seqs)}`.run(db);

export const marksOfRunsQuietSince = (db: Db, at: number) =>
  sql`SELECT k."seq", k."runId", e."notes" FROM "KeptMarks" k JOIN "Run" r ON r."id" = k."runId"
    JOIN "Entry" e ON e."seq" = k."seq" WHERE r."lastAt" <= ${at} LIMIT ${MAX_MARKS_PER_WRITE}`.rows(db, notedRow);

export const countMarks = (db: Db, ids: number[]) =>
  sql`SELECT COUNT(*) FROM "KeptMarks" WHERE "runId" ${among(ids)}`.count(db);

export const countOtherTurns = (db: Db, ids: number[]) =>
  sql`SELECT COUNT(*) FROM "Run" WHERE NOT ("id" ${among(ids)})
    AND "id" IN (SELECT t."id" FROM "Run" r JOIN "Run" t ON t."conversationId" = r."conversationId" WHERE r."id" ${among(ids)}
      UNION SELECT t."id" FROM "Run" r JOIN "Run" t ON t."agent" = r."agent" AND t."conversation" = r."conversation"
      WHERE r."id" ${among(ids)})`.count(db);

export const haltsAndReviewsOf = (db: Db, ids: number[]) =>
  sql`SELECT "id" FROM "Halt" WHERE "runId" ${among(ids)} UNION SELECT "id" FROM "Review"
    WHERE "runId" ${among(ids)}`.texts(db);

const ORPHAN = sql`"runId" IS NULL AND "content" IS NOT NULL`;

export const orphansAmong = (db: Db, seqs: number[]) =>
  sql`SELECT "seq" FROM "Entry" WHERE "seq" ${among(seqs)} AND ${ORPHAN}`.numbers(db);

export const orphanNotesAfter = (db: Db, seq: number) =>
  leavesWhere(db, sql`"seq" > ${seq} AND ${NOTABLE} AND ${kindIn("halt.released", "alert.resolved")} AND ${ORPHAN}`);

/** A note on a flag is filed under the flag's first run, whichever of its runs it speaks of. */
export const notesOnSharedFlags = (db: Db, ids: number[]) =>
  sql`SELECT e."seq" FROM "ReviewEvent" v JOIN "Entry" e ON e."seq" = v."seq" WHERE e."content" IS NOT NULL
    AND v."reviewId" IN (SELECT "reviewId" FROM "ReviewSubject" WHERE "runId" ${among(ids)})`.numbers(db);

/** The entries of a run's conversation that have content, and in which a rule was broken or a model was asked. */
export const ruleReasonsAround = (db: Db, run: Turn) =>
  sql`SELECT DISTINCT e."seq" FROM "Entry" e LEFT JOIN "Finding" f ON f."seq" = e."seq" WHERE e."runId" IN (${runsAround([run])})
    AND e."seq" > ${run.id} AND e."content" IS NOT NULL AND (f."check" LIKE 'rule%' OR ${holdsText("leaf", '"asked":{')})`.numbers(
    db,
  );

const receiptRow = TABLES.Entry.pick({ seq: true, content: true });

/** The receipt that a peer's report led to, if any. */
export const receiptsOfReport = (db: Db, contestId: number, seq: number) =>
  sql`SELECT e."seq", e."content" FROM "PreemptionReceipt" p JOIN "Entry" e ON e."seq" = p."seq"
    WHERE p."contestId" = ${contestId} AND p."seq" > ${seq} AND ${holdsText("leaf", `"actionSeq":${seq},`)}
    ORDER BY p."seq" LIMIT 1`.rows(db, receiptRow);
