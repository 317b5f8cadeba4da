// The few statements that Prisma cannot express, or expresses too slowly, in both dialects.
import type { Db, LedgerHead, Prisma } from "./types";

type Row = Record<string, string | number | null>;

export interface OnConflict {
  key: readonly string[];
  /** How each remaining column combines with the row that is there. Columns not named keep their value. */
  update: Record<string, "replace" | "add" | "max">;
}

const quote = (name: string): string => `"${name}"`;

function conflictClause(db: Db, table: string, { key, update }: OnConflict): string {
  const greatest = db.$dialect === "sqlite" ? "MAX" : "GREATEST";
  const assignments = Object.entries(update).map(([name, how]) => {
    const [old, fresh] = [`${quote(table)}.${quote(name)}`, `excluded.${quote(name)}`];
    const value = { replace: fresh, add: `${old} + ${fresh}`, max: `${greatest}(${old}, ${fresh})` }[how];
    return `${quote(name)} = ${value}`;
  });
  const action = assignments.length > 0 ? `UPDATE SET ${assignments.join(", ")}` : "NOTHING";
  return `ON CONFLICT (${key.map(quote).join(", ")}) DO ${action}`;
}

/** Inserts any number of rows with one statement and one parameter. Every row has the same columns, and no key twice. */
export async function insertRows(db: Db, table: Prisma.ModelName, rows: Row[], onConflict?: OnConflict): Promise<void> {
  const [first] = rows;
  if (!first) return;
  const names = Object.keys(first);
  const columns = names.map(quote).join(", ");
  const source =
    db.$dialect === "sqlite"
      ? `SELECT ${names.map((name) => `value ->> '${name}'`).join(", ")} FROM jsonb_each(?) WHERE true`
      : `SELECT ${columns} FROM json_populate_recordset(NULL::${quote(table)}, $1::json)`;
  const conflict = onConflict ? conflictClause(db, table, onConflict) : "";
  await db.$executeRawUnsafe(`INSERT INTO ${quote(table)} (${columns}) ${source} ${conflict}`, JSON.stringify(rows));
}

export async function deleteRows(db: Db, table: Prisma.ModelName, column: string, values: number[]): Promise<void> {
  if (values.length === 0) return;
  const list =
    db.$dialect === "sqlite" ? "SELECT value FROM json_each(?)" : "SELECT json_array_elements_text($1::json)::bigint";
  await db.$executeRawUnsafe(`DELETE FROM ${quote(table)} WHERE ${quote(column)} IN (${list})`, JSON.stringify(values));
}

/** Runs a query whose parameters are written `?`, and gives every integer back as a number. */
export async function queryRows<Result>(db: Db, sql: string, ...values: (string | number)[]): Promise<Result[]> {
  let position = 0;
  const text = db.$dialect === "sqlite" ? sql : sql.replaceAll("?", () => `$${++position}`);
  const rows = await db.$queryRawUnsafe<Record<string, unknown>[]>(text, ...values);
  for (const row of rows) {
    for (const name in row) if (typeof row[name] === "bigint") row[name] = Number(row[name]);
  }
  return rows as Result[];
}

export type Head = Pick<LedgerHead, "size" | "root">;

/** SQLite's transactions already begin with the write lock. */
export async function readHead(db: Db, { lock = false } = {}): Promise<Head> {
  const suffix = lock && db.$dialect === "postgresql" ? " FOR UPDATE" : "";
  const [head] = await queryRows<Head>(db, `SELECT "size", "root" FROM "LedgerHead"${suffix}`);
  if (!head) throw new Error("The ledger's head is missing.");
  return head;
}

export async function writeHead(db: Db, { size, root }: Head): Promise<void> {
  await db.$executeRaw`UPDATE "LedgerHead" SET "size" = ${size}, "root" = ${root}`;
}

/** A `contains` filter that ignores case in both databases. */
export const containing = (db: Db, text: string): { contains: string } =>
  db.$dialect === "sqlite" ? { contains: text } : { contains: text, ...{ mode: "insensitive" } };

export const APPEND_CHANNEL = "checksix_appended";

/** Delivered when the transaction commits. Writers beside a SQLite store are noticed by polling alone. */
export async function notifyOtherCores(db: Db): Promise<void> {
  if (db.$dialect === "postgresql") await db.$executeRawUnsafe(`NOTIFY ${APPEND_CHANNEL}`);
}

/** The condition of the partial index on entries. SQLite uses that index only for a query that spells it out. */
export const NOTABLE = `(outcome IS NULL OR outcome <> 'proceed')`;

/** A condition that a column holds the parameter's text, in either case, with no character a wildcard. */
export const holdsText = (db: Db, column: string): string =>
  `${db.$dialect === "sqlite" ? "instr" : "strpos"}(lower(${quote(column)}), lower(?)) > 0`;

/** SQLite's journal keeps old pages, erased content among them, until it is reset. A busy reader can delay that. */
export async function discardOldPages(db: Db): Promise<void> {
  if (db.$dialect === "sqlite") await db.$queryRawUnsafe("PRAGMA wal_checkpoint(TRUNCATE)");
}
