// Searches a whole store for a word. It names no table, so that one which is added later is searched too.

import { readdirSync, readFileSync, statSync } from "node:fs";
import { join } from "node:path";
import pg from "pg";
import { raw } from "@/lib/base/db/sql";
import type { Db, StoreLocation } from "@/lib/base/db/types";

const TABLES = {
  sqlite: `SELECT "name" FROM sqlite_schema WHERE "type" = 'table'`,
  postgresql: `SELECT tablename::text AS "name" FROM pg_tables WHERE schemaname = current_schema()`,
};
const SAMPLES = `SELECT most_common_vals::text, histogram_bounds::text FROM pg_stats WHERE schemaname = current_schema()`;

/** The word, in any case, with what follows it up to the next space or punctuation. */
const wordsIn = (text: string, word: string): string[] => text.match(new RegExp(`${word}\\w*`, "gi")) ?? [];

/** Such as `Entry: Zebulon_seen`, sorted. */
export async function tracesInTables(db: Db, word: string): Promise<string[]> {
  const queries = (await raw(TABLES[db.$traits.name]).texts(db)).map((name) => ({
    name,
    sql: `SELECT * FROM "${name}"`,
  }));
  if (db.$traits.name === "postgresql") queries.push({ name: "pg_stats", sql: SAMPLES });
  const traces = new Set<string>();
  for (const { name, sql } of queries)
    for (const found of wordsIn(JSON.stringify(await db.$statements.run(sql, [])), word))
      traces.add(`${name}: ${found}`);
  return [...traces].sort();
}

/** Runs what the manual gives for clearing PostgreSQL's files, and returns the folder of the database's own. */
async function rewritePostgresql(connectionString: string): Promise<string> {
  const client = new pg.Client({ connectionString });
  await client.connect();
  try {
    for (const statement of ["ANALYZE", "VACUUM FULL", "CHECKPOINT"]) await client.query(statement);
    const { rows } = await client.query(
      `SELECT current_setting('data_directory') || '/base/' || oid AS folder FROM pg_database WHERE datname = current_database()`,
    );
    return rows[0].folder;
  } finally {
    await client.end();
  }
}

export async function tracesInFiles({ dataFolder, databaseUrl }: StoreLocation, word: string): Promise<string[]> {
  const folders = [dataFolder, ...(databaseUrl ? [await rewritePostgresql(databaseUrl)] : [])];
  return folders.flatMap((folder) =>
    readdirSync(folder, { recursive: true, encoding: "utf8" })
      // Closing any handle on SQLite's shared memory would drop this process's locks on it. It holds no text.
      .filter((name) => !name.endsWith("-shm") && statSync(join(folder, name), { throwIfNoEntry: false })?.isFile())
      .flatMap((name) => wordsIn(readFileSync(join(folder, name), "latin1"), word).map((found) => `${name}: ${found}`)),
  );
}
