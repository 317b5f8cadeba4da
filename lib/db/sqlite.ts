import { join } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import { PrismaBetterSqlite3 } from "@prisma/adapter-better-sqlite3";
import type { SqlDriverAdapter, Transaction } from "@prisma/driver-adapter-utils";
import type { Database } from "better-sqlite3";
import { codeOf } from "@/lib/common/problem";
import { LOCK_WAIT_MS } from "./limits";

const LOCK_RETRY_MS = 1;
/** The driver blocks its thread while it waits, so longer waits happen between attempts instead. */
const WRITER_BUSY_TIMEOUT_MS = 0;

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
 * Prisma's adapter loses acknowledged writes in three ways, which this one mends (see sqlite.test.ts):
 * a plain query joins whichever transaction is open, commits are not synced, and a deferred BEGIN
 * fails beside a second process.
 */
export class SafeSqlite extends PrismaBetterSqlite3 {
  constructor(dataFolder: string) {
    super({ url: sqlitePath(dataFolder), fileMustExist: true, timeout: LOCK_WAIT_MS });
  }

  override async connect(): Promise<SqlDriverAdapter> {
    const inner = await super.connect();
    const { client: connection } = inner as unknown as { client: Database };
    connection.pragma("synchronous = FULL");
    // Erased content must not linger in free pages.
    connection.pragma("secure_delete = ON");
    connection.pragma(`busy_timeout = ${WRITER_BUSY_TIMEOUT_MS}`);
    const turns = new Turns();
    const alone = <Result>(work: () => Promise<Result>) => retryWhileBusy(() => turns.run(work));
    const identity = { provider: inner.provider, adapterName: inner.adapterName };

    async function begin(): Promise<Transaction> {
      const release = await turns.take();
      try {
        connection.exec("BEGIN IMMEDIATE");
      } catch (error) {
        release();
        throw error;
      }
      let open = true;
      // SQLite rolls back by itself when the disk fills. A statement after that would commit alone.
      const inside = <Result>(work: () => Promise<Result>) =>
        open && connection.inTransaction ? work() : Promise.reject(new Error("The transaction has ended."));
      const end = async (commit: boolean) => {
        if (!open) return;
        open = false;
        try {
          if (commit) connection.exec("COMMIT");
        } finally {
          if (connection.inTransaction) connection.exec("ROLLBACK");
          release();
        }
      };
      return {
        ...identity,
        options: { usePhantomQuery: true },
        queryRaw: (query) => inside(() => inner.queryRaw(query)),
        executeRaw: (query) => inside(() => inner.executeRaw(query)),
        commit: () => end(true),
        rollback: () => end(false),
      };
    }

    return {
      ...identity,
      queryRaw: (query) => alone(() => inner.queryRaw(query)),
      executeRaw: (query) => alone(() => inner.executeRaw(query)),
      executeScript: (script) => alone(() => inner.executeScript(script)),
      startTransaction: () => retryWhileBusy(begin),
      dispose: () => turns.run(() => inner.dispose()),
    };
  }
}

export const readOnlySqlite = (dataFolder: string): PrismaBetterSqlite3 =>
  new PrismaBetterSqlite3({ url: sqlitePath(dataFolder), readonly: true, fileMustExist: true, timeout: LOCK_WAIT_MS });
