import { closeSync, existsSync, openSync } from "node:fs";
import Database from "better-sqlite3";
import { LOCK_WAIT_MS } from "./limits";
import { storeFile } from "./location";
import { CREATE_HEAD, CREATE_MIGRATION_TABLE, type Migration, pendingMigrations, SELECT_APPLIED } from "./migrations";

export function migrateSqlite(dataFolder: string, known: Migration[]): string[] {
  const path = storeFile(dataFolder);
  // SQLite gives its journal files the mode of the main one.
  if (!existsSync(path)) closeSync(openSync(path, "a", 0o600));
  const connection = new Database(path, { timeout: LOCK_WAIT_MS });
  const readApplied = () => connection.prepare<[], string>(SELECT_APPLIED).pluck().all();
  try {
    connection.pragma("journal_mode = WAL");
    connection.pragma("synchronous = FULL");
    // Rebuilding a table would leave its old rows in free pages, where no erasure reaches them.
    connection.pragma("secure_delete = ON");
    connection.exec(CREATE_MIGRATION_TABLE);
    // An up-to-date store opens without the write lock, which a busy core may hold.
    if (pendingMigrations(known, readApplied()).length === 0) return [];
    // With foreign keys on, rebuilding a table deletes its children. The pragma does nothing inside a transaction.
    connection.pragma("foreign_keys = OFF");
    const apply = connection.transaction(() => {
      const applied = readApplied();
      const pending = pendingMigrations(known, applied);
      for (const { name, sql } of pending) {
        connection.exec(sql);
        connection.prepare(`INSERT INTO "_Migration" VALUES (?)`).run(name);
      }
      if (applied.length === 0) connection.exec(CREATE_HEAD);
      if (connection.prepare("PRAGMA foreign_key_check").get()) throw new Error("A migration would break a reference.");
      return pending.map(({ name }) => name);
    });
    return apply.immediate();
  } finally {
    connection.close();
  }
}
