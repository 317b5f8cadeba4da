import { PrismaPg } from "@prisma/adapter-pg";
import type { SqlDriverAdapter } from "@prisma/driver-adapter-utils";
import pg from "pg";
import { codeOf } from "@/lib/base/problem";
import { type Driver, type OpenTransaction, type Queries, through, transact } from "./driver";
import { asDatabaseFailure, isDatabaseError } from "./errors";
import { FROZEN_WRITER_MS, LOCK_WAIT_MS, POSTGRES_POOL_SIZE, SILENT_CONNECTION_MS } from "./limits";
import { listenForAppends } from "./notifications";
import { applySettings, Connection, findServer, type Server, socketOf } from "./postgresql-server";
import { postgresqlStatements } from "./postgresql-statements";
import type { ServerSetting } from "./postgresql-url";
import { pointedAt } from "./private-fields";

const OUR_SETTINGS: ServerSetting[] = [
  ["lock_timeout", String(LOCK_WAIT_MS)],
  ["idle_in_transaction_session_timeout", String(FROZEN_WRITER_MS)],
  // A team's filter makes a query look costly, and compiling it then takes far longer than running it.
  ["jit", "off"],
];

const OLD_ROW_VERSIONS =
  "PostgreSQL's old row versions, in its files, its write-ahead log and its replicas. No new query reads them. ANALYZE and then VACUUM FULL clear the tables' files.";

function createPool({ config, pooled, settings }: Server, readOnly: boolean): pg.Pool {
  const access: ServerSetting[] = [["default_transaction_isolation", "read committed"]];
  if (readOnly) access.push(["default_transaction_read_only", "on"]);
  const pool = new pg.Pool({
    ...config,
    Client: Connection,
    max: POSTGRES_POOL_SIZE,
    pipeline: true,
    async onConnect(client) {
      client.on("error", () => {});
      // Closing the socket, where the driver's own time-out would not, means that a half-done transaction is never reused.
      const socket = socketOf(client).setTimeout(SILENT_CONNECTION_MS);
      socket.on("timeout", () => socket.destroy(new Error("The database stopped answering.")));
      if (!pooled) await client.query(applySettings([...settings, ...OUR_SETTINGS, ...access], "session"));
    },
  });
  pool.on("acquire", (client) => socketOf(client).setTimeout(SILENT_CONNECTION_MS));
  pool.on("release", (_error, client) => socketOf(client).setTimeout(0));
  return pool;
}

/** At any stricter level, a writer that waited for the ledger's head would fail instead of catching up. */
function beginning({ pooled, settings }: Server, readOnly: boolean): string {
  const begin = `BEGIN ISOLATION LEVEL READ COMMITTED${readOnly ? " READ ONLY" : ""}`;
  return pooled ? `${begin}; ${applySettings([...settings, ...OUR_SETTINGS], "transaction")}` : begin;
}

/** Prisma's adapter lets a lost connection through as a plain Error. */
function prismaQueries(adapter: SqlDriverAdapter, client: pg.Pool | pg.PoolClient) {
  const pointed = pointedAt(adapter, client);
  const explain = (error: unknown) => (isDatabaseError(error) ? Promise.reject(error) : asDatabaseFailure(error));
  return {
    queryRaw: (query) => pointed.queryRaw(query).catch(explain),
    executeRaw: (query) => pointed.executeRaw(query).catch(explain),
  } satisfies Partial<Queries>;
}

const LOCK_NOT_AVAILABLE = "55P03";

/** PostgreSQL times a silent writer out only between statements. One that is cut off within a statement keeps the head. */
const END_CUT_OFF_WRITER = `SELECT pg_terminate_backend(pid) FROM pg_stat_activity
  WHERE datname = current_database() AND usename = current_user
    AND state = 'active' AND wait_event IN ('ClientRead', 'ClientWrite')
    AND query_start < now() - interval '${FROZEN_WRITER_MS} milliseconds'
    AND pid IN (SELECT pid FROM pg_locks WHERE relation = '"LedgerHead"'::regclass AND mode = 'RowShareLock')`;

export async function postgresqlDriver(databaseUrl: string, readOnly: boolean): Promise<Driver> {
  const server = await findServer(databaseUrl);
  const pool = createPool(server, readOnly);
  const adapter: SqlDriverAdapter = await new PrismaPg(pool, {
    disposeExternalPool: true,
    schema: server.schema,
  }).connect();
  const onPool = (query: pg.QueryConfig) => pool.query(query).catch(asDatabaseFailure);
  const text = beginning(server, readOnly);

  /** A commit takes two round trips: BEGIN goes with the first read, and the changes go with COMMIT. */
  async function begin(): Promise<OpenTransaction> {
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
        if (codeOf(error) === LOCK_NOT_AVAILABLE) alone.run(END_CUT_OFF_WRITER, []).catch(() => {});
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

    await post({ text });
    return {
      ...prismaQueries(adapter, client),
      ...postgresqlStatements(send, post, !server.pooled),
      commit: () => end("COMMIT"),
      rollback: () => end("ROLLBACK"),
    };
  }

  // Behind a pooler, even one statement needs a transaction to carry our settings.
  const alone: Queries = server.pooled
    ? through((work) => begin().then((transaction) => transact(transaction, () => work(transaction))))
    : { ...prismaQueries(adapter, pool), ...postgresqlStatements(onPool, onPool, true) };

  return {
    traits: { name: "postgresql", keepsErasedText: OLD_ROW_VERSIONS },
    identity: { provider: adapter.provider, adapterName: adapter.adapterName },
    connectionInfo: { schemaName: server.schema, supportsRelationJoins: false },
    alone,
    begin,
    listen: (onAppend, stopped) => void listenForAppends(databaseUrl, onAppend, stopped),
    close: () => adapter.dispose(),
  };
}
