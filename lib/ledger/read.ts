import { type Head, readHead } from "@/lib/base/db/head";
import type { Db, Entry } from "@/lib/base/db/types";
import { fromStored } from "@/lib/base/parse";
import { entriesBetween, erasuresBetween, type StoredEntry, sizesBetween } from "./entry-store";
import { type Leaf, parseLeaf } from "./leaf";
import { firstPage } from "./pages";

export interface ReadEntry<Content, Narrowed extends Leaf = Leaf> {
  leaf: Narrowed;
  /** Null when the entry had none, or it was erased. */
  content: Content | null;
}

export const decodeEntry = <Content>(row: Pick<Entry, "leaf" | "content">): ReadEntry<Content> => ({
  leaf: parseLeaf(row.leaf),
  content: row.content === null ? null : fromStored<Content>(row.content),
});

/** The entries that rows of another table point to. */
export async function entriesAt<Content>(db: Db, rows: { seq: number }[], order: "asc" | "desc" = "asc") {
  const where = { seq: { in: rows.map(({ seq }) => seq) } };
  const found = await db.entry.findMany({ where, select: { leaf: true, content: true }, orderBy: { seq: order } });
  return found.map(decodeEntry<Content>);
}

export async function* walkStretch(db: Db, first: number, last: number): AsyncGenerator<StoredEntry[]> {
  for (let next = first; next <= last; ) {
    const end = firstPage(await sizesBetween(db, next - 1, last)).at(-1) ?? last;
    yield await entriesBetween(db, next - 1, end);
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
  } while ((await erasuresBetween(db, after, (await readHead(db)).size)).length > 0);
}
