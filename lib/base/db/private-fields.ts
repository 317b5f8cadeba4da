// The only reaches into the drivers' private fields. Without each, a write that was answered could be lost, and no
// public API offers the same. If an upgrade takes a field away, the store fails to open or takes the safe course.
import type { SqlDriverAdapter } from "@prisma/driver-adapter-utils";
import type { Database } from "better-sqlite3";
import type pg from "pg";

function clientOf(adapter: SqlDriverAdapter): unknown {
  if ("client" in adapter) return adapter.client;
  throw new Error(`This version of ${adapter.adapterName} is not supported. Install the one in package.json.`);
}

/** Our statements must share Prisma's connection to be in one transaction with its own. */
export const sqliteConnectionOf = (adapter: SqlDriverAdapter) => clientOf(adapter) as Database;

/** The same need on PostgreSQL: a copy of the adapter that sends to the connection on which we began a transaction. */
export function pointedAt(adapter: SqlDriverAdapter, client: pg.Pool | pg.PoolClient): SqlDriverAdapter {
  clientOf(adapter);
  return Object.create(adapter, { client: { value: client } });
}

/** A pooler gives its client a process number of its own making. Behind one, a session's `synchronous_commit` is lost. */
export const isBehindPooler = (client: pg.Client, serverPid: number): boolean =>
  serverPid !== Reflect.get(client, "processID");
