import { type Head, readHead } from "@/lib/db/sql";
import type { Db, Entry } from "@/lib/db/types";
import { columnsOf } from "./leaf";
import { pagesOfEntries } from "./read";
import { LedgerFault, Verifier } from "./verify";

export async function verifyStore(db: Db): Promise<Head> {
  // Read first: a core may append meanwhile, which only makes the head larger.
  const newest = await db.entry.findFirst({ orderBy: { seq: "desc" }, select: { seq: true } });
  const head = await readHead(db);
  const verifier = new Verifier();
  for await (const page of pagesOfEntries(db, Math.max(head.size, newest?.seq ?? 0))) {
    for (const row of page) {
      for (const [column, value] of Object.entries(columnsOf(verifier.add(row)))) {
        if (row[column as keyof Entry] !== value)
          throw new LedgerFault(row.seq, `was changed: its ${column} differs from its leaf's`);
      }
    }
  }
  return verifier.finish(head);
}
