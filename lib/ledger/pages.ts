// One entry's content can be megabytes, so whatever reads many entries takes them by size as well as by count.

import type { Db } from "@/lib/base/db/types";
import { inBatchesOf } from "@/lib/base/lists";
import { ENTRIES_PER_PAGE, type EntrySize, sizesOf } from "./entry-store";

export const MAX_PAGE_BYTES = 4 * 1024 * 1024;

/** The positions of as many as fit, and of the first even if it does not. */
export function firstPage(sizes: EntrySize[], maxBytes = MAX_PAGE_BYTES): number[] {
  let total = 0;
  const over = sizes.findIndex(({ bytes }) => {
    total += bytes;
    return total > maxBytes;
  });
  return sizes.slice(0, over < 0 ? undefined : Math.max(1, over)).map(({ seq }) => seq);
}

/** The entries at positions that are given in order, a page at a time. */
export async function* pagesOf(db: Db, seqs: number[], order: "asc" | "desc" = "asc") {
  const select = { seq: true, leaf: true, hashes: true, salt: true, content: true };
  for (const batch of inBatchesOf(ENTRIES_PER_PAGE, seqs)) {
    const sizes = await sizesOf(db, batch);
    if (order === "desc") sizes.reverse();
    while (sizes.length > 0) {
      const page = firstPage(sizes);
      sizes.splice(0, page.length);
      yield await db.entry.findMany({ where: { seq: { in: page } }, orderBy: { seq: order }, select });
    }
  }
}
