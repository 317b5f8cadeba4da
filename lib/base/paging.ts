import { z } from "zod";

export const PAGE_SIZE = 50;

/** A ledger position or an id made from one, as it comes in a URL. */
export const positionField = z.coerce.number().int().min(0).max(Number.MAX_SAFE_INTEGER);

export interface Page<Row, Key = number> {
  rows: Row[];
  /** The value of `before` that gives the next page. */
  next: Key | null;
}

/** Lists page by key, which costs the same on any page. Fetch `PAGE_SIZE + 1` rows, newest first. */
export function pageOf<Row, Key>(fetched: Row[], keyOf: (row: Row) => Key): Page<Row, Key> {
  const rows = fetched.slice(0, PAGE_SIZE);
  const last = rows.at(-1);
  return { rows, next: last && fetched.length > PAGE_SIZE ? keyOf(last) : null };
}
