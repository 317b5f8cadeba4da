import { setTimeout as sleep } from "node:timers/promises";
import { PrismaBetterSqlite3 } from "@prisma/adapter-better-sqlite3";
import { codeOf } from "@/lib/base/problem";
import { type Driver, type OpenTransaction, type Queries, through } from "./driver";
import { LOCK_WAIT_MS } from "./limits";
import { storeFile } from "./location";
import { sqliteConnectionOf } from "./private-fields";
import { sqliteStatements } from "./sqlite-statements";

const LOCK_RETRY_MS = 1;
/** The driver blocks its thread while it waits, so longer waits happen between attempts instead. */
const BUSY_TIMEOUT_MS = 0;

/** The system caches the file too. */
const PAGE_CACHE_KIB = 4096;

/** Only the writer's own checkpoint lets a busy journal start over. */
const MAX_JOURNAL_PAGES = 8192;

/** Hands out one connection to one user at a time, in order of arrival. Each is given what ends its turn. */
function turnTaker(): () => Promise<() => void> {
  let last = Promise.resolve();
  return () =>
    new Promise((begin) => {
      last = last.then(() => new Promise((release) => begin(release)));
    });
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
    url: storeFile(dataFolder),
    readonly,
    fileMustExist: true,
    timeout: LOCK_WAIT_MS,
  }).connect();
  const connection = sqliteConnectionOf(inner);
  connection.pragma("synchronous = FULL");
  // Erased content must not linger in free pages.
  connection.pragma("secure_delete = ON");
  connection.pragma(`cache_size = -${PAGE_CACHE_KIB}`);
  connection.pragma(`wal_autocheckpoint = ${MAX_JOURNAL_PAGES}`);
  connection.pragma(`busy_timeout = ${BUSY_TIMEOUT_MS}`);
  const takeTurn = turnTaker();
  const inTurn = <Result>(work: () => Promise<Result>) => takeTurn().then((release) => work().finally(release));
  const prepare = (sql: string) => connection.prepare(sql);
  const control = { begin: prepare("BEGIN IMMEDIATE"), commit: prepare("COMMIT"), rollback: prepare("ROLLBACK") };

  const direct: Queries = {
    ...sqliteStatements(connection),
    queryRaw: (query) => inner.queryRaw(query),
    executeRaw: (query) => inner.executeRaw(query),
  };

  async function tryToBegin(): Promise<OpenTransaction> {
    const release = await takeTurn();
    try {
      control.begin.run();
    } catch (error) {
      release();
      throw error;
    }
    let open = true;
    const inside = through(async (work) => {
      // SQLite rolls back by itself when the disk fills. A statement after that would commit alone.
      if (!open || !connection.inTransaction) throw new Error("The transaction has ended.");
      return work(direct);
    });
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
    return { ...inside, commit: () => end(true), rollback: () => end(false) };
  }

  return {
    traits: { name: "sqlite" },
    identity: { provider: inner.provider, adapterName: inner.adapterName },
    alone: through((work) => retryWhileBusy(() => inTurn(() => work(direct)))),
    begin: () => retryWhileBusy(tryToBegin),
    // Writers beside a SQLite store are noticed by polling alone.
    listen() {},
    close: () => inTurn(() => inner.dispose()),
  };
}
