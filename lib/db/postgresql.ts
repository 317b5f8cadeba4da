import { PrismaPg } from "@prisma/adapter-pg";
import { CONNECT_WAIT_MS, LOCK_WAIT_MS, POSTGRES_POOL_SIZE } from "./limits";

export function postgresqlAdapter(databaseUrl: string, readOnly: boolean): PrismaPg {
  return new PrismaPg({
    connectionString: databaseUrl,
    max: POSTGRES_POOL_SIZE,
    connectionTimeoutMillis: CONNECT_WAIT_MS,
    lock_timeout: LOCK_WAIT_MS,
    // A server tuned for speed may answer before it has synced.
    options: readOnly ? "-c default_transaction_read_only=on" : "-c synchronous_commit=on",
  });
}
