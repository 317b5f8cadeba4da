// The ledger's head: the one row that every writer locks.
import { raw, Sql, sql, TABLES } from "./sql";
import type { Db, LedgerHead } from "./types";

export type Head = Pick<LedgerHead, "size" | "root">;

const headRow = TABLES.LedgerHead.omit({ id: true });

/** SQLite's transactions already begin with the write lock. */
const FOR_UPDATE = new Sql((dialect) => (dialect === "postgresql" ? "FOR UPDATE" : ""));

export async function readHead(db: Db, { lock = false } = {}): Promise<Head> {
  const head = await sql`SELECT "size", "root" FROM "LedgerHead" ${lock ? FOR_UPDATE : sql``}`.first(db, headRow);
  if (!head) throw new Error("The ledger's head is missing.");
  return head;
}

export const writeHead = (db: Db, { size, root }: Head): Promise<void> =>
  sql`UPDATE "LedgerHead" SET "size" = ${size}, "root" = ${root}`.run(db);

export const APPEND_CHANNEL = "checksix_appended";

/** Other cores hear of it through `$listen`, when the transaction commits. */
export async function notifyOtherCores(db: Db): Promise<void> {
  if (db.$traits.name === "postgresql") await raw(`NOTIFY ${APPEND_CHANNEL}`).run(db);
}
