/** How long a writer waits for another writer's lock before it gives up. */
export const LOCK_WAIT_MS = 3000;
export const CONNECT_WAIT_MS = 3000;
export const TRANSACTION_TIMEOUT_MS = 30_000;
export const POSTGRES_POOL_SIZE = 8;
