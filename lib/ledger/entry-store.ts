// The ledger's raw SQL, and the parts from which store files build their own queries on entries.
import { z } from "zod";
import { among, joined, raw, type Sql, sql, TABLES } from "@/lib/base/db/sql";
import type { Db } from "@/lib/base/db/types";
import type { EntryKind, KindPattern } from "./kinds";
import { type Leaf, parseLeaf } from "./leaf";

export const ENTRIES_PER_PAGE = 200;

/** The condition of the partial index on entries. A query uses that index only if it spells the condition out. */
export const NOTABLE = sql`(outcome IS NULL OR outcome <> 'proceed')`;

export function kindIn(...patterns: KindPattern[]): Sql {
  const each = patterns.map((name) =>
    raw(name.endsWith("*") ? `"kind" LIKE '${name.slice(0, -1)}%'` : `"kind" = '${name}'`),
  );
  return sql`(${joined(each, " OR ")})`;
}

const between = (after: number, upTo: number) => sql`"seq" > ${after} AND "seq" <= ${upTo}`;

export const leavesWhere = async (db: Db, condition: Sql): Promise<Leaf[]> =>
  (await sql`SELECT "leaf" FROM "Entry" WHERE ${condition}`.texts(db)).map(parseLeaf);

export const leavesBetween = (db: Db, after: number, upTo: number) => leavesWhere(db, between(after, upTo));

export const notableLeavesBetween = (db: Db, after: number, upTo: number, kinds: KindPattern[]) =>
  leavesWhere(db, sql`${between(after, upTo)} AND ${NOTABLE} AND ${kindIn(...kinds)}`);

/** The first page of them. */
export function erasuresBetween(db: Db, after: number, upTo: number) {
  const erasure = kindIn("content.erased", "content.expired");
  return leavesWhere(
    db,
    sql`${between(after, upTo)} AND ${NOTABLE} AND ${erasure} ORDER BY "seq" LIMIT ${ENTRIES_PER_PAGE}`,
  );
}

/** A newer core may have written a kind that this one does not know. It matches nothing, and so does no harm. */
const kindRow = z.object({ kind: z.custom<EntryKind>((kind) => typeof kind === "string") });

export async function kindsBetween(db: Db, after: number, upTo: number): Promise<EntryKind[]> {
  const rows = await sql`SELECT DISTINCT "kind" FROM "Entry" WHERE ${between(after, upTo)}`.rows(db, kindRow);
  return rows.map(({ kind }) => kind);
}

const sizeRow = z.object({ seq: z.number(), bytes: z.number() });
export type EntrySize = z.infer<typeof sizeRow>;

/** Neither database reads a value to tell its length. */
export function sizesWhere(db: Db, condition: Sql): Promise<EntrySize[]> {
  const bytes = sql`octet_length("leaf") + COALESCE(octet_length("content"), 0)`;
  return sql`SELECT "seq", ${bytes} AS "bytes" FROM "Entry" WHERE ${condition}`.rows(db, sizeRow);
}

export const sizesOf = (db: Db, seqs: number[]) => sizesWhere(db, sql`"seq" ${among(seqs)} ORDER BY "seq"`);

/** The first page of them. */
export const sizesBetween = (db: Db, after: number, upTo: number) =>
  sizesWhere(db, sql`${between(after, upTo)} ORDER BY "seq" LIMIT ${ENTRIES_PER_PAGE}`);

/** The columns that copy a leaf's fields pass unchecked: the verifier compares them, and names the entry that differs. */
const storedRow = TABLES.Entry.pick({ seq: true, leaf: true, hashes: true, salt: true, content: true }).loose();
export type StoredEntry = z.infer<typeof storedRow>;

export function entriesBetween(db: Db, after: number, upTo: number): Promise<StoredEntry[]> {
  const copies = sql`"at", "kind", "actor", "agent", "runId", "stage", "outcome", "reason"`;
  return sql`SELECT "seq", "leaf", "hashes", "salt", "content", ${copies} FROM "Entry"
    WHERE ${between(after, upTo)} ORDER BY "seq"`.rows(db, storedRow);
}
