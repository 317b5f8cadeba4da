// One entry's content can be megabytes, so whatever reads many entries takes them by size as well as by count.

import { isListed, queryRows, quote } from "@/lib/base/db/sql";
import type { Db, Entry } from "@/lib/base/db/types";
import { inBatchesOf } from "@/lib/base/lists";

export const ENTRIES_PER_PAGE = 200;
export const MAX_PAGE_BYTES = 4 * 1024 * 1024;

/** To select. Neither database reads a value to tell its length. */
export const ENTRY_SIZE = `"seq", octet_length("leaf") + COALESCE(octet_length("content"), 0) AS "bytes"`;

export interface EntrySize {
  seq: number;
  bytes: number;
}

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
export async function* pagesOf<Column extends keyof Entry>(
  db: Db,
  columns: Column[],
  seqs: number[],
  order: "ASC" | "DESC" = "ASC",
): AsyncGenerator<Pick<Entry, Column>[]> {
  const read = <Row>(what: string, listed: number[]) =>
    queryRows<Row>(
      db,
      `SELECT ${what} FROM "Entry" WHERE "seq" ${isListed(db)} ORDER BY "seq" ${order}`,
      JSON.stringify(listed),
    );
  for (const batch of inBatchesOf(ENTRIES_PER_PAGE, seqs)) {
    const sizes = await read<EntrySize>(ENTRY_SIZE, batch);
    while (sizes.length > 0) {
      const page = firstPage(sizes);
      sizes.splice(0, page.length);
      yield await read<Pick<Entry, Column>>(columns.map(quote).join(", "), page);
    }
  }
}
