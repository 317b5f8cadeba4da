import { fromStored } from "@/lib/common/parse";
import type { Db, Entry } from "@/lib/db/types";
import { type Leaf, parseLeaf } from "./leaf";

export const ENTRIES_PER_PAGE = 500;

export interface ReadEntry<Content> {
  leaf: Leaf;
  /** Null when the entry had none, or it was erased. */
  content: Content | null;
}

export const decodeEntry = <Content>(row: Pick<Entry, "leaf" | "content">): ReadEntry<Content> => ({
  leaf: parseLeaf(row.leaf),
  content: row.content === null ? null : fromStored<Content>(row.content),
});

/** Every entry up to a position, a page at a time. */
export async function* pagesOfEntries(db: Db, upTo: number): AsyncGenerator<Entry[]> {
  for (let after = 0; after < upTo; ) {
    const where = { seq: { gt: after, lte: upTo } };
    const page = await db.entry.findMany({ where, orderBy: { seq: "asc" }, take: ENTRIES_PER_PAGE });
    const last = page.at(-1);
    if (!last) return;
    yield page;
    after = last.seq;
  }
}
