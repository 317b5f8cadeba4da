import type { Dialect } from "./dialect";
import { LOCK_WAIT_MS, TRANSACTION_TIMEOUT_MS } from "./limits";
import type { Client, StoreLocation } from "./types";

const transactionOptions = { maxWait: 2 * LOCK_WAIT_MS, timeout: TRANSACTION_TIMEOUT_MS };

/** Opens a migrated store. Only the driver in use is loaded. */
export async function connect({ dataFolder, databaseUrl }: StoreLocation, access: "read" | "write"): Promise<Client> {
  if (databaseUrl) {
    const { PrismaClient } = await import("./generated/postgresql/client");
    const { postgresqlAdapter } = await import("./postgresql");
    const adapter = postgresqlAdapter(databaseUrl, access === "read");
    return withDialect(new PrismaClient({ adapter, transactionOptions }), "postgresql");
  }
  const { PrismaClient } = await import("./generated/sqlite/client");
  const { readOnlySqlite, SafeSqlite } = await import("./sqlite");
  const adapter = access === "read" ? readOnlySqlite(dataFolder) : new SafeSqlite(dataFolder);
  return withDialect(new PrismaClient({ adapter, transactionOptions }), "sqlite");
}

/** Both clients come from one schema, so this is the only cast between them. Transactions inherit the field. */
const withDialect = (client: object, $dialect: Dialect): Client => Object.assign(client, { $dialect }) as Client;
