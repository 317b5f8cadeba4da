// The few statements that Prisma cannot express, or expresses too slowly, in both dialects.
import { placeholders } from "@/lib/base/lists";
import type { SqlValue } from "./driver";
import type { Db, LedgerHead, Prisma } from "./types";

export const quote = (name: string): string => `"${name}"`;

type Row = Record<string, SqlValue>;

export interface OnConflict {
  key: readonly string[];
  /** How each remaining column combines with the row that is there. Columns not named keep their value. */
  update: Record<string, "replace" | "add" | "max">;
}

function conflictClause(db: Db, table: string, { key, update }: OnConflict): string {
  const greatest = db.$traits.name === "sqlite" ? "MAX" : "GREATEST";
  const assignments = Object.entries(update).map(([name, how]) => {
    const [old, fresh] = [`${quote(table)}.${quote(name)}`, `excluded.${quote(name)}`];
    const value = { replace: fresh, add: `${old} + ${fresh}`, max: `${greatest}(${old}, ${fresh})` }[how];
    return `${quote(name)} = ${value}`;
  });
  const action = assignments.length > 0 ? `UPDATE SET ${assignments.join(", ")}` : "NOTHING";
  return `ON CONFLICT (${key.map(quote).join(", ")}) DO ${action}`;
}

/** Inserts any number of rows. Every row has the same columns, and no key twice. */
export async function insertRows(db: Db, table: Prisma.ModelName, rows: Row[], onConflict?: OnConflict): Promise<void> {
  const [first] = rows;
  if (!first) return;
  const columns = Object.keys(first);
  const [into, row] = [`INSERT INTO ${quote(table)} (${columns.map(quote)})`, `(${placeholders(columns)})`];
  const conflict = onConflict ? conflictClause(db, table, onConflict) : "";
  const sqlFor = (count: number) => `${into} VALUES ${Array(count).fill(row)} ${conflict}`;
  await db.$statements.insert({ columns, sqlFor }, rows);
}

/** Follows a column of integers. Its one parameter is a JSON array, so lists of any length share a statement. */
export const isListed = (db: Db): string =>
  db.$traits.name === "sqlite" ? "IN (SELECT value FROM json_each(?))" : "= ANY(translate(?, '[]', '{}')::bigint[])";

export async function deleteRows(db: Db, table: Prisma.ModelName, column: string, values: number[]): Promise<void> {
  if (values.length === 0) return;
  await db.$statements.change(`DELETE FROM ${quote(table)} WHERE ${quote(column)} ${isListed(db)}`, [
    JSON.stringify(values),
  ]);
}

/** Parameters are written `?`. Integers come back as numbers, and so do SQLite's booleans. */
export const queryRows = <Result>(db: Db, sql: string, ...values: (string | number)[]): Promise<Result[]> =>
  db.$statements.run(sql, values) as Promise<Result[]>;

/** For a job that looks several times a second and seldom finds anything, and would spend most of its time in Prisma. */
export const hasRow = async (
  db: Db,
  table: Prisma.ModelName,
  condition: string,
  ...values: (string | number)[]
): Promise<boolean> =>
  (await queryRows(db, `SELECT 1 FROM ${quote(table)} WHERE ${condition} LIMIT 1`, ...values)).length > 0;

export type Head = Pick<LedgerHead, "size" | "root">;

/** SQLite's transactions already begin with the write lock. */
export async function readHead(db: Db, { lock = false } = {}): Promise<Head> {
  const suffix = lock && db.$traits.name === "postgresql" ? " FOR UPDATE" : "";
  const [head] = await queryRows<Head>(db, `SELECT "size", "root" FROM "LedgerHead"${suffix}`);
  if (!head) throw new Error("The ledger's head is missing.");
  return head;
}

export async function writeHead(db: Db, { size, root }: Head): Promise<void> {
  await db.$statements.change(`UPDATE "LedgerHead" SET "size" = ?, "root" = ?`, [size, root]);
}

export const APPEND_CHANNEL = "checksix_appended";

/** Delivered when the transaction commits. Writers beside a SQLite store are noticed by polling alone. */
export async function notifyOtherCores(db: Db): Promise<void> {
  if (db.$traits.name === "postgresql") await db.$statements.change(`NOTIFY ${APPEND_CHANNEL}`, []);
}

/** The condition of the partial index on entries. SQLite uses that index only for a query that spells it out. */
export const NOTABLE = `(outcome IS NULL OR outcome <> 'proceed')`;

/** A condition that a column holds the parameter's text, in either case, with no character a wildcard. */
export const holdsText = (db: Db, column: string): string =>
  `${db.$traits.name === "sqlite" ? "instr" : "strpos"}(lower(${quote(column)}), lower(?)) > 0`;
