import type { SqlDriverAdapter, SqlDriverAdapterFactory, SqlQueryable } from "@prisma/driver-adapter-utils";
import type { Dialect } from "./dialect";
import type { Driver, OpenTransaction, Statements } from "./driver";
import type { Client, Db, StoreLocation } from "./types";

type ClientClass = new (options: { adapter: SqlDriverAdapterFactory }) => object;

/** Only the driver in use is loaded. */
async function load(
  { dataFolder, databaseUrl }: StoreLocation,
  readOnly: boolean,
): Promise<[Dialect, ClientClass, Driver]> {
  if (databaseUrl) {
    const [{ PrismaClient }, { postgresqlDriver }] = [
      await import("./generated/postgresql/client"),
      await import("./postgresql"),
    ];
    return ["postgresql", PrismaClient, await postgresqlDriver(databaseUrl, readOnly)];
  }
  const [{ PrismaClient }, { sqliteDriver }] = [await import("./generated/sqlite/client"), await import("./sqlite")];
  return ["sqlite", PrismaClient, await sqliteDriver(dataFolder, readOnly)];
}

/** Points Prisma at whichever transaction is open. One that Prisma starts for a nested write is just part of it. */
function within(
  { forPrisma: { provider, adapterName }, connectionInfo }: Driver,
  open: () => OpenTransaction,
): SqlDriverAdapterFactory {
  const nothing = async () => {};
  const queryable: SqlQueryable = {
    provider,
    adapterName,
    queryRaw: async (query) => open().forPrisma.queryRaw(query),
    executeRaw: async (query) => open().forPrisma.executeRaw(query),
  };
  const adapter: SqlDriverAdapter = {
    ...queryable,
    executeScript: () => Promise.reject(new Error("Scripts do not run inside a write.")),
    startTransaction: async () => ({
      ...queryable,
      options: { usePhantomQuery: true },
      commit: nothing,
      rollback: nothing,
    }),
    getConnectionInfo: connectionInfo && (() => connectionInfo),
    dispose: nothing,
  };
  return { provider, adapterName, connect: async () => adapter };
}

/**
 * Opens a migrated store. The writer's transactions begin and end on the driver, with a second Prisma client
 * inside them, since Prisma's own interactive transactions would take most of a step's time.
 */
export async function connect(location: StoreLocation, access: "read" | "write"): Promise<Client> {
  const [$dialect, PrismaClient, driver] = await load(location, access === "read");
  // Both dialects' clients come from one schema, so this is the only cast between them.
  const clientOn = (adapter: SqlDriverAdapterFactory, $statements: Statements) =>
    Object.assign(new PrismaClient({ adapter }), { $dialect, $statements }) as Client;

  let current: OpenTransaction | undefined;
  function open(): OpenTransaction {
    if (!current) throw new Error("The transaction has ended.");
    return current;
  }
  const inside = clientOn(within(driver, open), {
    run: (sql, values) => open().statements.run(sql, values),
    change: (sql, values) => open().statements.change(sql, values),
    insert: (insertion, rows) => open().statements.insert(insertion, rows),
  });

  async function $write<Result>(work: (db: Db) => Promise<Result>): Promise<Result> {
    const transaction = await driver.begin();
    let result: Result;
    try {
      current = transaction;
      result = await work(inside);
    } catch (error) {
      // If this fails too, the connection is gone, and the transaction with it.
      await transaction.rollback().catch(() => {});
      throw error;
    } finally {
      current = undefined;
    }
    await transaction.commit();
    return result;
  }

  return Object.assign(clientOn(driver.forPrisma, driver.statements), {
    $isRemote: $dialect === "postgresql",
    $write,
    $disconnect: driver.close,
  });
}
