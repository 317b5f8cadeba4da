import { randomBytes } from "node:crypto";
import { cpSync, mkdtempSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import pg from "pg";
import type { Dialect } from "@/lib/base/db/dialect";
import { migrate } from "@/lib/base/db/migrate";
import type { StoreLocation } from "@/lib/base/db/types";

/** A server on which tests may create databases. scripts/testing/postgres.ts starts one. */
export const TEST_POSTGRES = "CHECKSIX_TEST_POSTGRES_URL";

export const availableDialects = (): Dialect[] => (process.env[TEST_POSTGRES] ? ["sqlite", "postgresql"] : ["sqlite"]);

export async function runOnPostgres(connectionString: string | undefined, sql: string): Promise<void> {
  const client = new pg.Client({ connectionString });
  await client.connect();
  await client.query(sql).finally(() => client.end());
}

export const TEST_SECRET = "a secret that every core of a test shares";

export interface ScratchStore extends StoreLocation {
  secret?: string;
  /** The settings that point a process at it. */
  env: Record<string, string>;
  remove(): Promise<void>;
}

/** Empty, or a copy of a store that nothing has open. */
export async function createScratchStore(dialect: Dialect = "sqlite", original?: StoreLocation): Promise<ScratchStore> {
  const dataFolder = mkdtempSync(join(tmpdir(), "checksix-"));
  const removeFolder = async () => rmSync(dataFolder, { recursive: true, force: true });
  if (original) cpSync(original.dataFolder, dataFolder, { recursive: true });
  if (dialect === "sqlite")
    return { dataFolder, env: { CHECKSIX_DATA: dataFolder, CHECKSIX_DATABASE_URL: "" }, remove: removeFolder };
  const server = process.env[TEST_POSTGRES];
  if (!server) throw new Error(`${TEST_POSTGRES} is not set.`);
  const name = `checksix_${randomBytes(8).toString("hex")}`;
  const template = original?.databaseUrl ? new URL(original.databaseUrl).pathname.slice(1) : "template1";
  await runOnPostgres(server, `CREATE DATABASE ${name} TEMPLATE ${template}`);
  const databaseUrl = Object.assign(new URL(server), { pathname: `/${name}` }).href;
  return {
    dataFolder,
    databaseUrl,
    secret: TEST_SECRET,
    env: { CHECKSIX_DATA: dataFolder, CHECKSIX_DATABASE_URL: databaseUrl, CHECKSIX_SECRET: TEST_SECRET },
    remove: () => runOnPostgres(server, `DROP DATABASE ${name} WITH (FORCE)`).finally(removeFolder),
  };
}

const TEST_TEMPLATES = "CHECKSIX_TEST_TEMPLATES";

/** Migrates one store of each kind, since a copy costs far less. It gives the function that removes them. */
export async function createTemplates(): Promise<() => Promise<void>> {
  const templates: Partial<Record<Dialect, ScratchStore>> = {};
  for (const dialect of availableDialects()) {
    templates[dialect] = await createScratchStore(dialect);
    await migrate(templates[dialect]);
  }
  process.env[TEST_TEMPLATES] = JSON.stringify(templates);
  return async () => void (await Promise.all(Object.values(templates).map(({ remove }) => remove())));
}

/** A store with its tables, and nothing in them. */
export const templateOf = (dialect: Dialect = "sqlite"): StoreLocation =>
  JSON.parse(process.env[TEST_TEMPLATES] ?? "{}")[dialect];
