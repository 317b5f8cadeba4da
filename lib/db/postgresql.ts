import { hash } from "node:crypto";
import type { Socket } from "node:net";
import { PrismaPg } from "@prisma/adapter-pg";
import pg from "pg";
import { codeOf, messageOf } from "@/lib/common/problem";
import { type Driver, type OpenTransaction, quote, type Statements } from "./driver";
import { DatabaseFailure } from "./errors";
import { CONNECT_WAIT_MS, FROZEN_WRITER_MS, LOCK_WAIT_MS, POSTGRES_POOL_SIZE, SILENT_CONNECTION_MS } from "./limits";

const socketOf = (client: pg.PoolClient): Socket => (client as unknown as pg.Client).connection.stream as Socket;

function createPool(databaseUrl: string, readOnly: boolean): pg.Pool {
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
  return pool;
}

const AS_NUMBERS: number[] = [pg.types.builtins.INT8, pg.types.builtins.NUMERIC];
const types: pg.CustomTypesConfig = {
  getTypeParser: (id) => (AS_NUMBERS.includes(id) ? Number : pg.types.getTypeParser(id)),
};

function statementsOn(connection: pg.Pool | pg.PoolClient): Statements {
  const send = (query: pg.QueryConfig) =>
    connection.query(query).catch((cause) => {
      throw new DatabaseFailure(messageOf(cause) || codeOf(cause), { cause });
    });
  return {
    async run(sql, values) {
      let position = 0;
      return (await send({ text: sql.replaceAll("?", () => `$${++position}`), values, types })).rows;
    },
    // One parameter however many rows, so that the statement is planned once.
    async insert({ table, columns, onConflict }, rows) {
      const names = columns.map(quote).join(", ");
      const text = `INSERT INTO ${quote(table)} (${names}) SELECT ${names} FROM json_populate_recordset(NULL::${quote(table)}, $1::json) ${onConflict}`;
      await send({ name: hash("sha1", text), text, values: [JSON.stringify(rows)] });
    },
  };
}

export async function postgresqlDriver(databaseUrl: string, readOnly: boolean): Promise<Driver> {
  const pool = createPool(databaseUrl, readOnly);
  const adapter = await new PrismaPg(pool, { disposeExternalPool: true }).connect();

  async function begin(): Promise<OpenTransaction> {
    const transaction = await adapter.startTransaction();
    const { client } = transaction as unknown as { client: pg.PoolClient };
    async function end(verb: "COMMIT" | "ROLLBACK"): Promise<void> {
      // The adapter's own `commit` only hands the connection back.
      const { command } = await client.query(verb).finally(() => transaction.commit());
      // After a failed statement, PostgreSQL answers COMMIT by rolling back, with no error.
      if (command !== verb) throw new DatabaseFailure("The transaction was rolled back.");
    }
    return {
      forPrisma: transaction,
      statements: statementsOn(client),
      commit: () => end("COMMIT"),
      rollback: () => end("ROLLBACK"),
    };
  }

  const { provider, adapterName } = adapter;
  return {
    forPrisma: { provider, adapterName, connect: async () => adapter },
    statements: statementsOn(pool),
    begin,
    close: () => adapter.dispose(),
  };
}
