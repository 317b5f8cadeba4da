import pg from "pg";
import { CONNECT_WAIT_MS } from "./limits";
import { CREATE_HEAD, CREATE_MIGRATION_TABLE, type Migration, pendingMigrations, SELECT_APPLIED } from "./migrations";

/** Any fixed number: cores that start together migrate one after another. */
const MIGRATION_LOCK_ID = 0xc6c6c6;

export async function migratePostgresql(databaseUrl: string, known: Migration[]): Promise<string[]> {
  const connection = new pg.Client({ connectionString: databaseUrl, connectionTimeoutMillis: CONNECT_WAIT_MS });
  // The query in flight fails with the same error.
  connection.on("error", () => {});
  await connection.connect();
  try {
    await connection.query("BEGIN");
    await connection.query("SELECT pg_advisory_xact_lock($1)", [MIGRATION_LOCK_ID]);
    await connection.query(CREATE_MIGRATION_TABLE);
    const applied = (await connection.query<{ name: string }>(SELECT_APPLIED)).rows.map(({ name }) => name);
    const pending = pendingMigrations(known, applied);
    for (const { name, sql } of pending) {
      await connection.query(sql);
      await connection.query(`INSERT INTO "_Migration" VALUES ($1)`, [name]);
    }
    if (applied.length === 0) await connection.query(CREATE_HEAD);
    await connection.query("COMMIT");
    return pending.map(({ name }) => name);
  } finally {
    await connection.end();
  }
}
