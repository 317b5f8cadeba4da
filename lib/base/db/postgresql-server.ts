// Every connection to PostgreSQL starts here, so that all of them agree on TLS, the schema and the settings.
import { Socket } from "node:net";
import pg from "pg";
import { codeOf, isProblem, messageOf, setupProblem } from "@/lib/base/problem";
import { asDatabaseFailure, causeOf } from "./errors";
import { SILENT_CONNECTION_MS } from "./limits";
import { type Address, readAddress, type ServerSetting } from "./postgresql-url";
import { isBehindPooler } from "./private-fields";

export interface Server {
  config: pg.ClientConfig;
  /** Behind a pooler, each transaction may run in another session, so nothing may outlast one. */
  pooled: boolean;
  schema: string;
  /** The address's own, and then ours, which win. */
  settings: ServerSetting[];
}

/** A comment on the table of migrations. A store without it is in the default schema, whatever `?schema=` said. */
export const PLACED_AS_ASKED = "Placed in the schema that its address named.";

/** A client on a socket of ours, so that we can time it out and close it. */
export class Connection extends pg.Client {
  constructor(
    config?: pg.ClientConfig,
    readonly socket = new Socket(),
  ) {
    super({ ...config, stream: () => socket });
  }
}

/** A pool forgets the class of its clients. */
export const socketOf = (client: pg.ClientBase): Socket => (client as Connection).socket;

export function applySettings(settings: ServerSetting[], lasting: "transaction" | "session"): string {
  const calls = settings.map(
    ([name, value]) =>
      `set_config(${pg.escapeLiteral(name)}, ${pg.escapeLiteral(value)}, ${lasting === "transaction"})`,
  );
  return `SELECT ${["true", ...calls].join(", ")}`;
}

/** How pg_hba.conf, and a pooler, refuse a connection for having or lacking TLS. */
const REFUSAL_CODES = ["28000", "08P01"];

const mayBeAboutTls = (error: unknown): boolean =>
  error instanceof pg.DatabaseError ? REFUSAL_CODES.includes(error.code ?? "") : messageOf(error) !== "timeout expired";

async function firstThatConnects(attempts: pg.ClientConfig[]): Promise<[pg.Client, pg.ClientConfig]> {
  const causes = new Set<string>();
  for (const config of attempts) {
    // The query in flight fails with the same error.
    const client = new Connection(config).on("error", () => {});
    try {
      await client.connect();
      return [client, config];
    } catch (error) {
      socketOf(client).destroy();
      if (attempts.length === 1 || !/does not support SSL/.test(messageOf(error))) causes.add(causeOf(error));
      if (!mayBeAboutTls(error)) break;
    }
  }
  throw new Error([...causes].join("; "));
}

const DESCRIBE_SESSION = `SELECT pg_backend_pid() AS pid, current_schema() AS "firstSchema",
    current_setting('synchronous_commit') AS sync,
    (SELECT nspname FROM pg_class JOIN pg_namespace ON pg_namespace.oid = relnamespace
      WHERE pg_class.oid = to_regclass('"_Migration"')) AS "storeSchema",
    obj_description(to_regclass('"_Migration"'), 'pg_class') AS placement,
    EXISTS (SELECT FROM pg_tables WHERE schemaname = $1 AND tablename = '_Migration') AS "namedHasStore"`;

interface Session {
  pid: number;
  firstSchema: string | null;
  sync: string;
  storeSchema: string | null;
  placement: string | null;
  namedHasStore: boolean;
}

function schemaOf(named: string | undefined, { firstSchema, storeSchema, placement, namedHasStore }: Session): string {
  // A new, empty store in its place would have no halts, and nobody would be told.
  if (named && !namedHasStore && storeSchema && placement !== PLACED_AS_ASKED) {
    throw new Error(
      `it names the schema ${named}, but this database's store is in ${storeSchema}. Write ?schema=${storeSchema}`,
    );
  }
  const schema = named ?? storeSchema ?? firstSchema;
  if (!schema) throw new Error("no schema on the search_path exists. Create one, or name one with ?schema=");
  return schema;
}

async function describe(client: pg.Client, address: Address): Promise<Omit<Server, "config">> {
  const socket = socketOf(client);
  const giveUp = () => socket.destroy(new Error("it did not answer. A pooler may have no connection to spare"));
  socket.setTimeout(SILENT_CONNECTION_MS, giveUp);
  await client.query(`BEGIN; ${applySettings(address.settings, "transaction")}`);
  const [session] = (await client.query<Session>(DESCRIBE_SESSION, [address.schema])).rows;
  await client.query("ROLLBACK");
  socket.setTimeout(0);
  if (!session) throw new Error("it did not answer as PostgreSQL does");
  const schema = schemaOf(address.schema, session);
  return {
    pooled: isBehindPooler(client, session.pid),
    schema,
    settings: [
      ...address.settings.filter(([name]) => !/^(default_)?transaction_/i.test(name)),
      ["search_path", pg.escapeIdentifier(schema)],
      // A server tuned for speed may answer before it has synced. Only one value promises more than ours.
      ["synchronous_commit", session.sync === "remote_apply" ? session.sync : "on"],
      ["DateStyle", "ISO"],
    ],
  };
}

async function open(databaseUrl: string): Promise<[pg.Client, Server]> {
  let client: pg.Client | undefined;
  try {
    const address = readAddress(databaseUrl);
    const [connected, config] = await firstThatConnects(address.attempts);
    client = connected;
    return [client, { config, ...(await describe(client, address)) }];
  } catch (error) {
    await client?.end();
    const cause =
      codeOf(error) === "ERR_INVALID_URL"
        ? "it is not the address of one server. Percent-encode its password, or give that in PGPASSWORD"
        : causeOf(error);
    throw setupProblem("store_unavailable", `Cannot open the database that CHECKSIX_DATABASE_URL names: ${cause}.`);
  }
}

export async function findServer(databaseUrl: string): Promise<Server> {
  const [client, server] = await open(databaseUrl);
  await client.end();
  return server;
}

/** One transaction on a connection of its own, for work that may take long. */
export async function inTransaction<Result>(
  databaseUrl: string,
  begin: string,
  work: (postgres: pg.Client, server: Server) => Promise<Result>,
): Promise<Result> {
  const [client, server] = await open(databaseUrl);
  const unlimited: ServerSetting[] = ["statement_timeout", "lock_timeout", "idle_in_transaction_session_timeout"].map(
    (name) => [name, "0"],
  );
  try {
    await client.query(`${begin}; ${applySettings([...server.settings, ...unlimited], "transaction")}`);
    const result = await work(client, server);
    await client.query("COMMIT");
    return result;
  } catch (error) {
    if (isProblem(error)) throw error;
    return asDatabaseFailure(error);
  } finally {
    await client.end();
  }
}
