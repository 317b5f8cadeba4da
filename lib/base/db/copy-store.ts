// Copies a whole store, table by table, between SQLite and PostgreSQL. Both sides have the same migrations.

import Database from "better-sqlite3";
import pg from "pg";
import { inTransaction } from "./postgresql-server";

const ROWS_PER_BATCH = 200;
/** One entry can be megabytes. */
const MAX_BATCH_LENGTH = 4 * 1024 * 1024;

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

/** Replaces all that the PostgreSQL store holds, or changes nothing. */
export function copyToPostgresql(sqlite: Database.Database, databaseUrl: string): Promise<void> {
  return inTransaction(databaseUrl, "BEGIN", async (postgres) => {
    const tables = tablesOf(sqlite);
    await postgres.query(`TRUNCATE ${tables.map((table) => `"${table}"`).join(", ")}`);
    for (const table of tables) {
      let [rows, length]: [string[], number] = [[], 0];
      const insert = async () => {
        const sql = `INSERT INTO "${table}" SELECT * FROM json_populate_recordset(NULL::"${table}", $1)`;
        await postgres.query(sql, [`[${rows.join(",")}]`]);
        [rows, length] = [[], 0];
      };
      for (const row of sqlite.prepare<[], Row>(`SELECT * FROM "${table}"`).iterate()) {
        const text = JSON.stringify(row);
        length += text.length;
        if (rows.push(text) === ROWS_PER_BATCH || length > MAX_BATCH_LENGTH) await insert();
      }
      await insert();
    }
  });
}

/** Prisma compares SQLite's times as text, so they must be written exactly as it writes them. */
function toSqlite(value: unknown, type: string): unknown {
  if (typeof value === "boolean") return Number(value);
  return type === "DATETIME" && value !== null ? new Date(`${value}Z`).toISOString().replace("Z", "+00:00") : value;
}

/** Given a listener, the driver hands over each row as it arrives, and keeps none. */
function eachRow(postgres: pg.Client, table: string, take: (row: Row) => void): Promise<unknown> {
  const query = new pg.Query<{ row: Row }>(`SELECT row_to_json(each) AS "row" FROM "${table}" each`);
  return new Promise((resolve, reject) => {
    query.on("error", reject).on("end", resolve);
    query.on("row", ({ row }) => {
      try {
        take(row);
      } catch (error) {
        reject(error);
      }
    });
    postgres.query(query);
  });
}

/** One moment of a store that may be serving meanwhile, into an empty, migrated SQLite file. */
export function copyFromPostgresql(databaseUrl: string, path: string): Promise<void> {
  return inTransaction(databaseUrl, "BEGIN ISOLATION LEVEL REPEATABLE READ READ ONLY", async (postgres) => {
    const sqlite = new Database(path);
    try {
      // A page that is freed on the way may have held the secret.
      sqlite.pragma("secure_delete = ON");
      sqlite.exec(`BEGIN; DELETE FROM "LedgerHead"`);
      for (const table of tablesOf(sqlite)) {
        const columns = sqlite
          .prepare<[string], { name: string; type: string }>("SELECT name, type FROM pragma_table_info(?)")
          .all(table);
        const insert = sqlite.prepare(`INSERT INTO "${table}" VALUES (${columns.map(() => "?")})`);
        await eachRow(postgres, table, (row) => insert.run(columns.map(({ name, type }) => toSqlite(row[name], type))));
      }
      sqlite.exec("COMMIT");
    } finally {
      sqlite.close();
    }
  });
}
