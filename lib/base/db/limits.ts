/** How long a writer waits for another writer's lock before it gives up. */
export const LOCK_WAIT_MS = 3000;
export const CONNECT_WAIT_MS = 3000;
export const POSTGRES_POOL_SIZE = 8;
export const MAX_PREPARED_STATEMENTS = 200;
/** PostgreSQL ends a transaction that is idle this long, so that a frozen core cannot keep the ledger's lock. */
export const FROZEN_WRITER_MS = 5000;
/** A connection that is in use and says nothing for this long is taken to be cut off. */
export const SILENT_CONNECTION_MS = 10_000;
