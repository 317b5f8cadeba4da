import type { Socket } from "node:net";
import { PrismaPg } from "@prisma/adapter-pg";
import pg from "pg";
import { CONNECT_WAIT_MS, FROZEN_WRITER_MS, LOCK_WAIT_MS, POSTGRES_POOL_SIZE, SILENT_CONNECTION_MS } from "./limits";

const socketOf = (client: pg.PoolClient): Socket => (client as unknown as pg.Client).connection.stream as Socket;

export function postgresqlAdapter(databaseUrl: string, readOnly: boolean): PrismaPg {
  const pool = new pg.Pool({
    connectionString: databaseUrl,
    max: POSTGRES_POOL_SIZE,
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
  return new PrismaPg(pool, { disposeExternalPool: true });
}
