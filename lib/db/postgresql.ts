import { PrismaPg } from "@prisma/adapter-pg";
import pg from "pg";
import type { Driver } from "./driver";
import { asDatabaseFailure } from "./errors";
import { CONNECT_WAIT_MS, FROZEN_WRITER_MS, LOCK_WAIT_MS, POSTGRES_POOL_SIZE, SILENT_CONNECTION_MS } from "./limits";
import { postgresqlStatements } from "./postgresql-statements";
import { beginOnPostgresql, socketOf } from "./postgresql-transaction";

function createPool(databaseUrl: string, readOnly: boolean): pg.Pool {
  const pool = new pg.Pool({
    connectionString: databaseUrl,
    max: POSTGRES_POOL_SIZE,
    pipeline: true,
    connectionTimeoutMillis: CONNECT_WAIT_MS,
    lock_timeout: LOCK_WAIT_MS,
    idle_in_transaction_session_timeout: FROZEN_WRITER_MS,
    // A server tuned for speed may answer before it has synced.
    options: readOnly ? "-c default_transaction_read_only=on" : "-c synchronous_commit=on",
  });
  // Closing the socket, where the driver's own time-out would not, means that a half-done transaction is never reused.
  pool.on("connect", (client) => {
    client.on("error", () => {});
    socketOf(client).on("timeout", () => socketOf(client).destroy(new Error("The database stopped answering.")));
  });
  pool.on("acquire", (client) => socketOf(client).setTimeout(SILENT_CONNECTION_MS));
  pool.on("release", (_error, client) => socketOf(client).setTimeout(0));
  return pool;
}

export async function postgresqlDriver(databaseUrl: string, readOnly: boolean): Promise<Driver> {
  const pool = createPool(databaseUrl, readOnly);
  const adapter = await new PrismaPg(pool, { disposeExternalPool: true }).connect();
  const { provider, adapterName } = adapter;
  const send = (query: pg.QueryConfig) => pool.query(query).catch(asDatabaseFailure);
  return {
    forPrisma: { provider, adapterName, connect: async () => adapter },
    statements: postgresqlStatements(send, send),
    begin: () => beginOnPostgresql(pool, adapter),
    close: () => adapter.dispose(),
  };
}
