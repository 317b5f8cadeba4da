import type { SqlDriverAdapter, SqlDriverAdapterFactory } from "@prisma/driver-adapter-utils";
import { LRUCache } from "lru-cache";
import { type Driver, type OpenTransaction, type Queries, through, transact } from "./driver";
import { type Filter, filteredQueries, keepingRefusals } from "./filter";
import type { Client, Db, Sight, StoreLocation } from "./types";

type ClientClass = new (options: { adapter: SqlDriverAdapterFactory }) => object;

/** Only the driver in use is loaded. */
async function load({ dataFolder, databaseUrl }: StoreLocation, readOnly: boolean): Promise<[ClientClass, Driver]> {
  if (databaseUrl) {
    const { PrismaClient } = await import("./generated/postgresql/client");
    return [PrismaClient, await (await import("./postgresql")).postgresqlDriver(databaseUrl, readOnly)];
  }
  const { PrismaClient } = await import("./generated/sqlite/client");
  // Only a writer serves halts. Whoever just reads can wait for the disk on its own thread.
  if (readOnly) return [PrismaClient, await (await import("./sqlite")).sqliteDriver(dataFolder, true)];
  return [PrismaClient, await (await import("./sqlite-on-threads")).sqliteOnThreads(dataFolder)];
}

/** Each is a Prisma client, which takes some milliseconds to start. */
const MAX_FILTERED_HANDLES = 100;

const nothing = async () => {};

/** Points Prisma at our queries, and at our transactions for its nested writes. */
function adapterOver(
  { identity, connectionInfo }: Driver,
  queries: Queries,
  begin: () => Promise<OpenTransaction>,
): SqlDriverAdapterFactory {
  const adapter: SqlDriverAdapter = {
    ...identity,
    ...queries,
    executeScript: () => Promise.reject(new Error("Only migrations run scripts.")),
    startTransaction: async () => ({ ...identity, ...(await begin()), options: { usePhantomQuery: true } }),
    getConnectionInfo: connectionInfo && (() => connectionInfo),
    dispose: nothing,
  };
  return { ...identity, connect: async () => adapter };
}

/**
 * Opens a migrated store. The writer's transactions begin and end on the driver, with a second Prisma client
 * inside them, since Prisma's own interactive transactions would take most of a step's time.
 */
export async function connect(location: StoreLocation, access: "read" | "write"): Promise<Client> {
  const [PrismaClient, driver] = await load(location, access === "read");
  function clientOver($statements: Queries, begin: () => Promise<OpenTransaction>, unfiltered?: Db) {
    const plain = new PrismaClient({ adapter: adapterOver(driver, $statements, begin) });
    const client = unfiltered ? keepingRefusals(plain) : plain;
    // Both dialects' clients come from one schema, so this is the only cast between them.
    return Object.assign(client, {
      $traits: driver.traits,
      $statements,
      $unfiltered: unfiltered ?? client,
    }) as unknown as Client;
  }

  let current: OpenTransaction | undefined;
  const inCurrent = through((work) =>
    current ? work(current) : Promise.reject(new Error("The transaction has ended.")),
  );
  // A transaction that Prisma starts inside ours is just part of it.
  const carryingOn = (queries: Queries) => async () => ({ ...queries, commit: nothing, rollback: nothing });
  const inside = clientOver(inCurrent, carryingOn(inCurrent));

  async function $write<Result>(work: (db: Db) => Promise<Result>): Promise<Result> {
    const transaction = await driver.begin();
    return transact(transaction, async () => {
      current = transaction;
      try {
        return await work(inside);
      } finally {
        current = undefined;
      }
    });
  }

  const outside = clientOver(driver.alone, driver.begin);

  // Prisma merges one client's queries, so filters that differ must not share a client.
  const handles = new LRUCache<string, { filter: Filter; db: Client }>({ max: MAX_FILTERED_HANDLES });
  function newHandle(filter: Filter) {
    const queries = filteredQueries(driver, (): Filter => handle.filter);
    const handle = { filter, db: clientOver(queries, carryingOn(queries), outside) };
    return handle;
  }
  function $filtered($sight: Sight, filter: Filter): Client {
    const key = JSON.stringify([$sight.tags, $sight.readsContent]);
    const handle = handles.get(key) ?? newHandle(filter);
    handles.set(key, Object.assign(handle, { filter }));
    return Object.assign(handle.db, { $sight });
  }

  return Object.assign(outside, { $write, $filtered, $listen: driver.listen, $disconnect: driver.close });
}

/** An installation that skipped install scripts, or was made under another Node.js, has no usable binary. */
export const embeddedDriverLoads = (): Promise<boolean> =>
  import("better-sqlite3").then(({ default: Database }) => !new Database(":memory:").close().open).catch(() => false);
