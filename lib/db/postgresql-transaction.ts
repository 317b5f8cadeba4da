import type { Socket } from "node:net";
import type { SqlDriverAdapter, SqlQuery } from "@prisma/driver-adapter-utils";
import type pg from "pg";
import type { OpenTransaction } from "./driver";
import { asDatabaseFailure } from "./errors";
import { type Change, sendFlight } from "./postgresql-flight";
import { postgresqlStatements } from "./postgresql-statements";

export const socketOf = (client: pg.PoolClient): Socket => (client as unknown as pg.Client).connection.stream as Socket;

const control = (verb: string): Change => ({ name: verb, text: verb, values: [] });

/** Changes wait for the next read or for the commit, so a transaction that reads nothing takes one round trip. */
export async function beginOnPostgresql(pool: pg.Pool, adapter: SqlDriverAdapter): Promise<OpenTransaction> {
  const client = await pool.connect().catch(asDatabaseFailure);
  let unsent = [control("BEGIN")];
  /** The flight that holds BEGIN. Had that failed, each later statement would commit alone. */
  let opening: Promise<unknown> | undefined;
  let failure: unknown;

  function send<Answer>(request: () => Promise<Answer>): Promise<Answer> {
    if (failure !== undefined) return Promise.reject(failure).catch(asDatabaseFailure);
    // All that is sent in one turn leaves in one packet.
    const socket = socketOf(client);
    socket.cork();
    process.nextTick(() => socket.uncork());
    return request().catch((error) => {
      // Once a statement has failed, PostgreSQL refuses the rest, and only the first error tells why.
      failure ??= error;
      return asDatabaseFailure(failure);
    });
  }

  function sendUnsent(): Promise<string | undefined> {
    const answer = send(() => sendFlight(client, unsent.splice(0)));
    answer.catch(() => {});
    opening ??= answer;
    return answer;
  }

  /** Only a statement that changes nothing may leave before BEGIN is confirmed. */
  async function makeWay({ onlyReads }: { onlyReads: boolean }): Promise<void> {
    if (opening || !onlyReads) await (opening ?? sendUnsent());
    if (unsent.length > 0) sendUnsent();
  }

  async function end(verb: "COMMIT" | "ROLLBACK"): Promise<void> {
    try {
      await opening;
      if (verb === "ROLLBACK") unsent = opening ? [] : [control("BEGIN")];
      unsent.push(control(verb));
      // After a failed statement, PostgreSQL answers COMMIT by rolling back, with no error.
      if ((await sendUnsent()) !== verb) asDatabaseFailure(failure ?? new Error("The transaction was rolled back."));
    } finally {
      // Closing a connection that met an error ends its transaction, and forgets statements that it half prepared.
      client.release(failure !== undefined);
    }
  }

  // Prisma's adapter sends its queries to whatever its `client` is.
  const inside: SqlDriverAdapter = Object.create(adapter, { client: { value: client } });
  const inTurn =
    <Answer>(run: (query: SqlQuery) => Promise<Answer>) =>
    async (query: SqlQuery) => {
      await makeWay({ onlyReads: query.sql.startsWith("SELECT") });
      return run(query).catch((error) => (failure === undefined ? Promise.reject(error) : asDatabaseFailure(failure)));
    };
  return {
    forPrisma: {
      provider: adapter.provider,
      adapterName: adapter.adapterName,
      queryRaw: inTurn((query) => inside.queryRaw(query)),
      executeRaw: inTurn((query) => inside.executeRaw(query)),
    },
    statements: postgresqlStatements(
      async (query) => {
        await makeWay({ onlyReads: query.text.startsWith("SELECT") });
        return send(() => client.query(query));
      },
      async (change) => void unsent.push(change),
    ),
    commit: () => end("COMMIT"),
    rollback: () => end("ROLLBACK"),
  };
}
