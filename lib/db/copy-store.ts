// Copies a whole store, table by table, between SQLite and PostgreSQL. Both sides have the same migrations.

import Database from "better-sqlite3";
import pg from "pg";
import { placeholders } from "@/lib/common/lists";
import { CONNECT_WAIT_MS } from "./limits";

const ROWS_PER_BATCH = 200;

type Row = Record<string, unknown>;

/** Parents before the tables that refer to them. */
function tablesOf(sqlite: Database.Database): string[] {
  const names = sqlite
    .prepare<[], string>(
      `SELECT name FROM sqlite_schema WHERE type = 'table' AND name NOT GLOB 'sqlite_*' AND name <> '_Migration'`,
    )
    .pluck()
    .all();
  const parentsOf = sqlite.prepare<[string], string>(`SELECT "table" FROM pragma_foreign_key_list(?)`).pluck();
  const depth = (name: string): number =>
    Math.max(0, ...parentsOf.all(name).map((parent) => (parent === name ? 0 : 1 + depth(parent))));
  return names.sort((a, b) => depth(a) - depth(b));
}

async function inTransaction(
  databaseUrl: string,
  begin: string,
  work: (postgres: pg.Client) => Promise<void>,
): Promise<void> {
  const postgres = new pg.Client({ connectionString: databaseUrl, connectionTimeoutMillis: CONNECT_WAIT_MS });
  // The query in flight fails with the same error.
  await postgres.on("error", () => {}).connect();
  try {
    await postgres.query(begin);
    await work(postgres);
    await postgres.query("COMMIT");
  } finally {
    await postgres.end();
  }
}

/** Replaces all that the PostgreSQL store holds, or changes nothing. */
export function copyToPostgresql(sqlite: Database.Database, databaseUrl: string): Promise<void> {
  return inTransaction(databaseUrl, "BEGIN", async (postgres) => {
    const tables = tablesOf(sqlite);
    await postgres.query(`TRUNCATE ${tables.map((table) => `"${table}"`).join(", ")}`);
    for (const table of tables) {
      const insert = (rows: Row[]) =>
        postgres.query(`INSERT INTO "${table}" SELECT * FROM json_populate_recordset(NULL::"${table}", $1)`, [
          JSON.stringify(rows),
        ]);
      const rows: Row[] = [];
      for (const row of sqlite.prepare<[], Row>(`SELECT * FROM "${table}"`).iterate()) {
        if (rows.push(row) === ROWS_PER_BATCH) await insert(rows.splice(0));
      }
      await insert(rows);
    }
  });
}

/** Prisma compares SQLite's times as text, so they must be written exactly as it writes them. */
function toSqlite(value: unknown, type: string): unknown {
  if (typeof value === "boolean") return Number(value);
  return type === "DATETIME" && value !== null ? new Date(`${value}Z`).toISOString().replace("Z", "+00:00") : value;
}

/** One moment of a store that may be serving meanwhile, into an empty, migrated SQLite file. */
export function copyFromPostgresql(databaseUrl: string, path: string): Promise<void> {
  return inTransaction(databaseUrl, "BEGIN ISOLATION LEVEL REPEATABLE READ READ ONLY", async (postgres) => {
    const sqlite = new Database(path);
    try {
      sqlite.exec(`BEGIN; DELETE FROM "LedgerHead"`);
      for (const table of tablesOf(sqlite)) {
        const columns = sqlite
          .prepare<[string], { name: string; type: string }>("SELECT name, type FROM pragma_table_info(?)")
          .all(table);
        const insert = sqlite.prepare(`INSERT INTO "${table}" VALUES (${placeholders(columns)})`);
        await postgres.query(`DECLARE copying CURSOR FOR SELECT row_to_json(each) AS "row" FROM "${table}" each`);
        for (let more = true; more; ) {
          const { rows } = await postgres.query<{ row: Row }>(`FETCH ${ROWS_PER_BATCH} FROM copying`);
          for (const { row } of rows) insert.run(columns.map(({ name, type }) => toSqlite(row[name], type)));
          more = rows.length > 0;
        }
        await postgres.query("CLOSE copying");
      }
      sqlite.exec("COMMIT");
    } finally {
      sqlite.close();
    }
  });
}
