import { join } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import { PrismaBetterSqlite3 } from "@prisma/adapter-better-sqlite3";
import type { SqlDriverAdapter, SqlQueryable } from "@prisma/driver-adapter-utils";
import type { Database } from "better-sqlite3";
import { codeOf } from "@/lib/base/problem";
import type { Driver, OpenTransaction } from "./driver";
import { LOCK_WAIT_MS } from "./limits";
import { type Gate, sqliteStatements } from "./sqlite-statements";

const LOCK_RETRY_MS = 1;
/** The driver blocks its thread while it waits, so longer waits happen between attempts instead. */
const BUSY_TIMEOUT_MS = 0;

/** The system caches the file too. */
const PAGE_CACHE_KIB = 4096;

export const sqlitePath = (dataFolder: string): string => join(dataFolder, "checksix.db");

/** Hands out one connection to one user at a time, in order of arrival. */
class Turns {
  #last: Promise<void> = Promise.resolve();

  take(): Promise<() => void> {
    const previous = this.#last;
    let release = () => {};
    this.#last = new Promise((resolve) => {
      release = resolve;
    });
    return previous.then(() => release);
  }

  async run<Result>(work: () => Promise<Result>): Promise<Result> {
    const release = await this.take();
    try {
      return await work();
    } finally {
      release();
    }
  }
}

const isBusy = (error: unknown): boolean =>
  codeOf(error)?.startsWith("SQLITE_BUSY") === true || (error instanceof Error && error.message === "SocketTimeout");

async function retryWhileBusy<Result>(attempt: () => Promise<Result>): Promise<Result> {
  const deadline = performance.now() + LOCK_WAIT_MS;
  for (;;) {
    try {
      return await attempt();
    } catch (error) {
      if (!isBusy(error)) throw error;
      if (performance.now() > deadline) throw new Error("Another process holds the database's lock.", { cause: error });
      await sleep(LOCK_RETRY_MS);
    }
  }
}

/**
 * Prisma's adapter loses acknowledged writes in three ways, which this mends (see sqlite.test.ts):
 * a plain query joins whichever transaction is open, commits are not synced, and a deferred BEGIN
 * fails beside a second process.
 */
export async function sqliteDriver(dataFolder: string, readonly: boolean): Promise<Driver> {
  const inner = await new PrismaBetterSqlite3({
    url: sqlitePath(dataFolder),
    readonly,
    fileMustExist: true,
    timeout: LOCK_WAIT_MS,
  }).connect();
  const { client: connection } = inner as unknown as { client: Database };
  connection.pragma("synchronous = FULL");
  // Erased content must not linger in free pages.
  connection.pragma("secure_delete = ON");
  connection.pragma(`cache_size = -${PAGE_CACHE_KIB}`);
  connection.pragma(`busy_timeout = ${BUSY_TIMEOUT_MS}`);
  const [turns, through] = [new Turns(), sqliteStatements(connection)];
  const identity = { provider: inner.provider, adapterName: inner.adapterName };
  const prepare = (sql: string) => connection.prepare(sql);
  const control = { begin: prepare("BEGIN IMMEDIATE"), commit: prepare("COMMIT"), rollback: prepare("ROLLBACK") };

  const queryableThrough = (gate: Gate): SqlQueryable => ({
    ...identity,
    queryRaw: (query) => gate(() => inner.queryRaw(query)),
    executeRaw: (query) => gate(() => inner.executeRaw(query)),
  });

  async function tryToBegin(): Promise<OpenTransaction> {
    const release = await turns.take();
    try {
      control.begin.run();
    } catch (error) {
      release();
      throw error;
    }
    let open = true;
    const inside: Gate = async (work) => {
      // SQLite rolls back by itself when the disk fills. A statement after that would commit alone.
      if (!open || !connection.inTransaction) throw new Error("The transaction has ended.");
      return work();
    };
    async function end(commit: boolean): Promise<void> {
      if (!open) return;
      open = false;
      try {
        if (commit) control.commit.run();
      } finally {
        release();
        if (connection.inTransaction) control.rollback.run();
      }
    }
    return {
      forPrisma: queryableThrough(inside),
      statements: through(inside),
      commit: () => end(true),
      rollback: () => end(false),
    };
  }

  const begin = () => retryWhileBusy(tryToBegin);
  const alone: Gate = (work) => retryWhileBusy(() => turns.run(async () => work()));
  const adapter: SqlDriverAdapter = {
    ...queryableThrough(alone),
    executeScript: (script) => alone(() => inner.executeScript(script)),
    async startTransaction() {
      const { forPrisma, commit, rollback } = await begin();
      return { ...forPrisma, options: { usePhantomQuery: true }, commit, rollback };
    },
    dispose: () => turns.run(() => inner.dispose()),
  };
  return {
    forPrisma: { ...identity, connect: async () => adapter },
    statements: through(alone),
    begin,
    close: adapter.dispose,
  };
}
