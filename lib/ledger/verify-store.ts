import { type Head, readHead } from "@/lib/base/db/head";
import type { Db } from "@/lib/base/db/types";
import type { StoredEntry } from "./entry-store";
import { columnsOf, type Leaf } from "./leaf";
import { walkLedger } from "./read";
import { entryFault, type Verified, Verifier, type VerifyOptions } from "./verify";

/** Screens filter by these copies, so a changed one could hide an entry. */
function checkColumns(row: StoredEntry, leaf: Leaf): void {
  const expected = columnsOf(leaf);
  for (const name in expected) {
    const column = name as keyof typeof expected;
    if (row[column] !== expected[column])
      throw entryFault(row.seq, `was changed: its ${column} differs from its leaf's`);
  }
}

/** Yields its progress after each page, so that a caller can pause or stop it. */
export async function* verifyInPages(db: Db, checkpoints?: Head[]) {
  // In this order, since a core that appends meanwhile only makes the head larger.
  const newest = await db.entry.findFirst({ orderBy: { seq: "desc" }, select: { seq: true } });
  let latest = await readHead(db);
  if (newest && newest.seq > latest.size)
    throw entryFault(latest.size + 1, `was added: the head counts ${latest.size} entries`);
  const verifier = new Verifier(checkpoints);
  for await (const { head, page } of walkLedger(db)) {
    for (const row of page) checkColumns(row, verifier.add(row));
    latest = head;
    yield { verified: verifier.size, total: head.size };
  }
  return verifier.finish(latest);
}

export async function verifyStore(db: Db, { checkpoints, onProgress }: VerifyOptions = {}): Promise<Verified> {
  const pages = verifyInPages(db, checkpoints);
  for (;;) {
    const { done, value } = await pages.next();
    if (done) return value;
    onProgress?.(value.verified, value.total);
  }
}
