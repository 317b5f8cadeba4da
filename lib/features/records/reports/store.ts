import { sql } from "@/lib/base/db/sql";
import type { Db } from "@/lib/base/db/types";

/** Leaves are small, and no content is read. */
const LEAVES_PER_PAGE = 2000;

/** As they are stored, a page at a time. */
export async function* leafTexts(db: Db, first: number, last: number): AsyncGenerator<string[]> {
  for (let start = first; start <= last; start += LEAVES_PER_PAGE) {
    const end = Math.min(last, start + LEAVES_PER_PAGE - 1);
    yield await sql`SELECT "leaf" FROM "Entry" WHERE "seq" >= ${start} AND "seq" <= ${end} ORDER BY "seq"`.texts(db);
  }
}
