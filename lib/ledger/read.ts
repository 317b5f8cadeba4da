import { type Head, NOTABLE, queryRows, readHead } from "@/lib/base/db/sql";
import type { Db, Entry } from "@/lib/base/db/types";
import { fromStored } from "@/lib/base/parse";
import { sqlKindIn } from "./kinds";
import { type Leaf, parseLeaf } from "./leaf";
import { ENTRIES_PER_PAGE, ENTRY_SIZE, type EntrySize, firstPage } from "./pages";

export interface ReadEntry<Content, Narrowed extends Leaf = Leaf> {
  leaf: Narrowed;
  /** Null when the entry had none, or it was erased. */
  content: Content | null;
}

export const decodeEntry = <Content>(row: Pick<Entry, "leaf" | "content">): ReadEntry<Content> => ({
  leaf: parseLeaf(row.leaf),
  content: row.content === null ? null : fromStored<Content>(row.content),
});

export type StoredEntry = Omit<Entry, "notes" | "bodyDigest">;

const STRETCH = `FROM "Entry" WHERE "seq" >= ? AND "seq" <= ? ORDER BY "seq" LIMIT ${ENTRIES_PER_PAGE}`;
const PAGE = `SELECT "seq", "leaf", "hashes", "salt", "content", "at", "kind", "actor", "agent", "runId", "stage", "outcome", "reason"
  ${STRETCH}`;
const LATER_ERASURE = `SELECT "seq" FROM "Entry" WHERE "seq" > ? AND ${NOTABLE} AND ${sqlKindIn("content.erased", "content.expired")} LIMIT 1`;

export async function* walkStretch(db: Db, first: number, last: number): AsyncGenerator<StoredEntry[]> {
  for (let next = first; next <= last; ) {
    const sizes = await queryRows<EntrySize>(db, `SELECT ${ENTRY_SIZE} ${STRETCH}`, next, last);
    const end = firstPage(sizes).at(-1) ?? last;
    yield await queryRows<StoredEntry>(db, PAGE, next, end);
    next = end + 1;
  }
}

/**
 * Every entry, a page at a time, with the head that it is read under. If content is erased meanwhile,
 * it reads on to a later head, since only the erasure's own entry explains what is missing.
 */
export async function* walkLedger(db: Db): AsyncGenerator<{ head: Head; page: StoredEntry[] }> {
  let after = 0;
  do {
    const head = await readHead(db);
    for await (const page of walkStretch(db, after + 1, head.size)) yield { head, page };
    after = head.size;
  } while (after < (await readHead(db)).size && (await queryRows(db, LATER_ERASURE, after)).length > 0);
}
