import pg from "pg";
import { CREATE_HEAD, CREATE_MIGRATION_TABLE, type Migration, pendingMigrations, SELECT_APPLIED } from "./migrations";
import { inTransaction, PLACED_AS_ASKED } from "./postgresql-server";

/** Any fixed number: cores that start together migrate one after another. */
const MIGRATION_LOCK_ID = 0xc6c6c6;

export function migratePostgresql(databaseUrl: string, known: Migration[]): Promise<string[]> {
  // At any stricter level, a core that waited for the lock would not see what the one before it did.
  return inTransaction(databaseUrl, "BEGIN ISOLATION LEVEL READ COMMITTED", async (connection, { schema }) => {
    await connection.query("SELECT pg_advisory_xact_lock($1)", [MIGRATION_LOCK_ID]);
    // IF NOT EXISTS would ask for the right to create schemas, even where this one exists.
    const { rowCount } = await connection.query("SELECT FROM pg_namespace WHERE nspname = $1", [schema]);
    if (!rowCount) await connection.query(`CREATE SCHEMA ${pg.escapeIdentifier(schema)}`);
    await connection.query(CREATE_MIGRATION_TABLE);
    const applied = (await connection.query<{ name: string }>(SELECT_APPLIED)).rows.map(({ name }) => name);
    const pending = pendingMigrations(known, applied);
    for (const { name, sql } of pending) {
      await connection.query(sql);
      await connection.query(`INSERT INTO "_Migration" VALUES ($1)`, [name]);
    }
    if (applied.length === 0) {
      await connection.query(CREATE_HEAD);
      await connection.query(`COMMENT ON TABLE "_Migration" IS ${pg.escapeLiteral(PLACED_AS_ASKED)}`);
    }
    return pending.map(({ name }) => name);
  });
}
