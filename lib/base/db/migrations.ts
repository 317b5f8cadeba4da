import { readdirSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { PACKAGE_ROOT } from "@/lib/base/package-root";
import { setupProblem } from "@/lib/base/problem";
import type { Dialect } from "./dialect";

export interface Migration {
  name: string;
  sql: string;
}

export const CREATE_MIGRATION_TABLE = `CREATE TABLE IF NOT EXISTS "_Migration" ("name" TEXT NOT NULL PRIMARY KEY)`;
export const SELECT_APPLIED = `SELECT "name" FROM "_Migration"`;
/** The root of an empty tree is the SHA-256 of nothing. */
export const CREATE_HEAD = `INSERT INTO "LedgerHead" ("id", "size", "root")
  VALUES (1, 0, '47DEQpj8HBSa+/TImW+5JCeuQeRkm5NMpJWZG3hSuFU=')`;

export function readMigrations(dialect: Dialect): Migration[] {
  const folder = join(PACKAGE_ROOT, "prisma", "migrations");
  return readdirSync(folder)
    .filter((name) => /^\d+-/.test(name))
    .sort()
    .map((name) => ({ name, sql: readFileSync(join(folder, name, `${dialect}.sql`), "utf8") }));
}

/** Refuses a store that has a migration which this version lacks: writing to it could damage it. */
export function pendingMigrations(known: Migration[], applied: string[]): Migration[] {
  const unknown = applied.find((name) => !known.some((migration) => migration.name === name));
  if (unknown) {
    throw setupProblem(
      "store_too_new",
      `This store was written by a newer version of Checksix (it has the migration ${unknown}). Upgrade Checksix; the store was not changed.`,
    );
  }
  return known.filter(({ name }) => !applied.includes(name));
}
