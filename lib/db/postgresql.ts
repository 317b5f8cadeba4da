import type { Socket } from "node:net";
import { PrismaPg } from "@prisma/adapter-pg";
import type { SqlDriverAdapter } from "@prisma/driver-adapter-utils";
import pg from "pg";
import { codeOf, messageOf } from "@/lib/common/problem";
import type { Driver, OpenTransaction } from "./driver";
import { DatabaseFailure } from "./errors";
import { CONNECT_WAIT_MS, FROZEN_WRITER_MS, LOCK_WAIT_MS, POSTGRES_POOL_SIZE, SILENT_CONNECTION_MS } from "./limits";
import { postgresqlStatements } from "./postgresql-statements";

function asDatabaseFailure(cause: unknown): never {
  throw new DatabaseFailure(messageOf(cause) || codeOf(cause), { cause });
}

const socketOf = (client: pg.PoolClient): Socket => (client as unknown as pg.Client).connection.stream as Socket;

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

const LOCK_NOT_AVAILABLE = "55P03";

/** PostgreSQL times a silent writer out only between statements. One that is cut off within a statement keeps the head. */
const END_CUT_OFF_WRITER = `SELECT pg_terminate_backend(pid) FROM pg_stat_activity
  WHERE datname = current_database() AND usename = current_user
    AND state = 'active' AND wait_event IN ('ClientRead', 'ClientWrite')
    AND query_start < now() - interval '${FROZEN_WRITER_MS} milliseconds'
    AND pid IN (SELECT pid FROM pg_locks WHERE relation = '"LedgerHead"'::regclass AND mode = 'RowShareLock')`;

/** A commit takes two round trips: BEGIN goes with the first read, and the changes go with COMMIT. */
async function begin(pool: pg.Pool, adapter: SqlDriverAdapter): Promise<OpenTransaction> {
  const client = await pool.connect().catch(asDatabaseFailure);
  let failure: unknown;
  function send(query: pg.QueryConfig): Promise<pg.QueryResult> {
    // Had BEGIN failed, each later statement would commit alone.
    if (failure !== undefined) return Promise.reject(failure).catch(asDatabaseFailure);
    // All that is sent in one turn leaves in one packet.
    const socket = socketOf(client);
    socket.cork();
    process.nextTick(() => socket.uncork());
    return client.query(query).catch((error) => {
      // If this fails, the next write to time out tries again.
      if (codeOf(error) === LOCK_NOT_AVAILABLE) pool.query(END_CUT_OFF_WRITER).catch(() => {});
      // Once a statement has failed, PostgreSQL refuses the rest, and only the first error tells why.
      failure ??= error;
      return asDatabaseFailure(failure);
    });
  }
  const post = async (query: pg.QueryConfig) => void send(query).catch(() => {});

  async function end(verb: "COMMIT" | "ROLLBACK"): Promise<void> {
    // Closing a connection that met an error ends its transaction, and forgets statements that it half prepared.
    const { command } = await send({ text: verb }).finally(() => client.release(failure !== undefined));
    // After a failed statement, PostgreSQL answers COMMIT by rolling back, with no error.
    if (command !== verb) asDatabaseFailure(failure ?? new Error("The transaction was rolled back."));
  }

  await post({ text: "BEGIN" });
  return {
    // Prisma's adapter sends its queries to whatever its `client` is.
    forPrisma: Object.create(adapter, { client: { value: client } }),
    statements: postgresqlStatements(send, post),
    commit: () => end("COMMIT"),
    rollback: () => end("ROLLBACK"),
  };
}

export async function postgresqlDriver(databaseUrl: string, readOnly: boolean): Promise<Driver> {
  const pool = createPool(databaseUrl, readOnly);
  const adapter = await new PrismaPg(pool, { disposeExternalPool: true }).connect();
  const { provider, adapterName } = adapter;
  const send = (query: pg.QueryConfig) => pool.query(query).catch(asDatabaseFailure);
  return {
    forPrisma: { provider, adapterName, connect: async () => adapter },
    statements: postgresqlStatements(send, send),
    begin: () => begin(pool, adapter),
    close: () => adapter.dispose(),
  };
}
