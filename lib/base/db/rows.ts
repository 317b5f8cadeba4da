// Writes of many rows for the step's path, where Prisma's own would take most of the time. Callers write no SQL.

import type { z } from "zod";
import type { Insertion, SqlValue } from "./driver";
import { among, raw, sql, type TABLES } from "./sql";
import type { Db } from "./types";

type Table = keyof typeof TABLES;
type RowOf<Name extends Table> = z.infer<(typeof TABLES)[Name]>;
type Columns<Name extends Table> = readonly (keyof RowOf<Name> & string)[];

/** How a row combines with one that has the same key. Columns that are not named keep their value. */
export interface OnConflict<Name extends Table> {
  key: Columns<Name>;
  replace?: Columns<Name>;
  add?: Columns<Name>;
  max?: Columns<Name>;
}

const quote = (name: string): string => `"${name}"`;

function conflictClause<Name extends Table>(db: Db, table: Name, how: OnConflict<Name>): string {
  const { key, replace = [], add = [], max = [] } = how;
  const greatest = db.$traits.name === "sqlite" ? "MAX" : "GREATEST";
  const assignments = [
    ...replace.map((name) => `"${name}" = excluded."${name}"`),
    ...add.map((name) => `"${name}" = "${table}"."${name}" + excluded."${name}"`),
    ...max.map((name) => `"${name}" = ${greatest}("${table}"."${name}", excluded."${name}")`),
  ];
  return `ON CONFLICT (${key.map(quote)}) DO ${assignments.length > 0 ? `UPDATE SET ${assignments}` : "NOTHING"}`;
}

/** One for each place in the code that inserts. Writing the statement anew would slow a commit of few steps. */
const statements = new Map<string, Insertion["sql"]>();

/** Inserts any number of rows. Every row has the same columns, and no key twice. */
export async function insertRows<Name extends Table>(
  db: Db,
  table: Name,
  rows: Partial<RowOf<Name>>[],
  onConflict?: OnConflict<Name>,
): Promise<void> {
  const [first] = rows;
  if (!first) return;
  const columns = Object.keys(first) as (keyof RowOf<Name> & string)[];
  const shape = `${db.$traits.name} ${table} ${columns} ${JSON.stringify(onConflict)}`;
  const statement = statements.get(shape) ?? [
    `INSERT INTO "${table}" (${columns.map(quote)})`,
    `(${columns.map(() => "?")})`,
    onConflict ? conflictClause(db, table, onConflict) : "",
  ];
  statements.set(shape, statement);
  const values: SqlValue[] = [];
  for (const row of rows) for (const column of columns) values.push((row[column] ?? null) as SqlValue);
  await db.$statements.insert({ sql: statement, width: columns.length, values });
}

/** Deletes the rows that belong to these positions of the ledger. */
export async function deleteRows(db: Db, table: Table, seqs: number[]): Promise<void> {
  if (seqs.length > 0) await sql`DELETE FROM "${raw(table)}" WHERE "seq" ${among(seqs)}`.run(db);
}

/** Inserting no rows needs the same locks and rights as inserting some, and writes nothing to the disk. */
export async function insertNothing(db: Db, tables: Table[]): Promise<void> {
  for (const table of tables) await raw(`INSERT INTO "${table}" SELECT * FROM "${table}" WHERE 1 = 0`).run(db);
}
