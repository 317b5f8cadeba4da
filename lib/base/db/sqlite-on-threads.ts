// SQLite's driver blocks whichever thread calls it. So a core's connections live on other threads: one writes, and
// others read and checkpoint beside it, so that neither a slow query nor a checkpoint holds up a commit.
import type { SqlResultSet } from "@prisma/driver-adapter-utils";
import type { Driver, OpenTransaction, Queries } from "./driver";
import type { Call, Query } from "./sqlite-calls";
import { SqliteThread } from "./sqlite-thread";

const MAX_READERS = 4;
/** A query that has had to wait this long gets another reader. */
const SLOW_READ_MS = 50;
/** Roughly, beside the text that it inserts. */
const JOURNAL_BYTES_PER_COMMIT = 24 * 1024;
const CHECKPOINT_AFTER_BYTES = 2 * 1024 * 1024;

/** `post` is for changes, whose answer nobody needs. What a thread answers is what its own driver gave for that query. */
function queriesBy(send: (query: Query) => Promise<unknown>, post: (query: Query) => unknown): Queries {
  return {
    run: (sql, values) => send({ do: "run", sql, values }) as Promise<object[]>,
    change: async (sql, values) => void (await post({ do: "change", sql, values })),
    insert: async (insertion) => void (await post({ do: "insert", insertion })),
    queryRaw: (query) => send({ do: "queryRaw", query }) as Promise<SqlResultSet>,
    executeRaw: (query) => send({ do: "executeRaw", query }) as Promise<number>,
  };
}

class Readers {
  readonly #all: SqliteThread[] = [];
  readonly #idle: SqliteThread[] = [];
  readonly #waiting: ((reader: SqliteThread) => void)[] = [];
  #isStarting = false;

  constructor(private readonly dataFolder: string) {}

  async start(): Promise<void> {
    if (this.#isStarting || this.#all.length >= MAX_READERS) return;
    const reader = new SqliteThread(this.dataFolder);
    this.#all.push(reader);
    this.#isStarting = true;
    // If it cannot open, its first query says why.
    await reader.open().catch(() => {});
    this.#isStarting = false;
    this.#offer(reader);
  }

  async send(query: Query): Promise<unknown> {
    const reader = this.#idle.pop() ?? (await this.#next());
    return reader.send([query]).finally(() => this.#offer(reader));
  }

  async close(): Promise<void> {
    this.#isStarting = true;
    await Promise.all(this.#all.map((reader) => reader.close()));
  }

  async #next(): Promise<SqliteThread> {
    const growing = setInterval(() => this.start(), SLOW_READ_MS);
    const reader = await new Promise<SqliteThread>((resolve) => this.#waiting.push(resolve));
    clearInterval(growing);
    return reader;
  }

  #offer(reader: SqliteThread): void {
    const waiting = this.#waiting.shift();
    if (waiting) waiting(reader);
    else this.#idle.push(reader);
  }
}

/** Copies the journal into the store's file as it grows. The writer's own checkpoint then finds little left to do. */
class Checkpointer {
  readonly thread: SqliteThread;
  #bytes = 0;
  #isBusy = false;

  constructor(dataFolder: string) {
    this.thread = new SqliteThread(dataFolder);
  }

  note(calls: Call[]): void {
    for (const call of calls) {
      if (call.do === "commit") this.#bytes += JOURNAL_BYTES_PER_COMMIT;
      if (call.do !== "insert") continue;
      for (const value of call.insertion.values) this.#bytes += typeof value === "string" ? value.length : 0;
    }
    if (this.#isBusy || this.#bytes < CHECKPOINT_AFTER_BYTES) return;
    [this.#bytes, this.#isBusy] = [0, true];
    this.thread
      .send([{ do: "run", sql: "PRAGMA wal_checkpoint(PASSIVE)", values: [] }])
      // The writer's checkpoint does whatever this one does not.
      .catch(() => {})
      .finally(() => {
        this.#isBusy = false;
      });
  }
}

/** A commit takes two trips to the thread: BEGIN goes with the first read, and the changes go with COMMIT. */
function transactionOn(writer: SqliteThread, id: number, checkpointer: Checkpointer): OpenTransaction {
  const posted: Call[] = [{ do: "begin" }];
  let latest: Promise<unknown> = Promise.resolve();
  /** Each waits for the one before, and fails as that did. */
  function send(call: Call): Promise<unknown> {
    const calls = [...posted.splice(0), call];
    latest = latest.then(() => writer.send(calls, id));
    checkpointer.note(calls);
    return latest;
  }
  return {
    ...queriesBy(send, (query) => posted.push(query)),
    commit: async () => void (await send({ do: "commit" })),
    async rollback() {
      posted.length = 0;
      // A transaction that failed has been rolled back.
      await send({ do: "rollback" }).catch(() => {});
    },
  };
}

const isRead = (query: Query): boolean =>
  /^\s*(?:SELECT|WITH)\b/i.test(query.do === "run" ? query.sql : query.do === "queryRaw" ? query.query.sql : "");

export async function sqliteOnThreads(dataFolder: string): Promise<Driver> {
  const [writer, readers] = [new SqliteThread(dataFolder), new Readers(dataFolder)];
  const checkpointer = new Checkpointer(dataFolder);
  // The writer closes last, which empties the journal.
  const close = () => Promise.all([readers.close(), checkpointer.thread.close()]).finally(() => writer.close());
  const [identity] = await Promise.all([writer.open(), readers.start()]).catch(async (error) => {
    await close().catch(() => {});
    throw error;
  });
  const alone = (query: Query) => (isRead(query) ? readers.send(query) : writer.send([query]));
  let transactions = 0;
  return {
    traits: { name: "sqlite" },
    identity: identity as Driver["identity"],
    alone: queriesBy(alone, alone),
    begin: async () => transactionOn(writer, ++transactions, checkpointer),
    // Writers beside a SQLite store are noticed by polling alone.
    listen() {},
    close: async () => void (await close()),
  };
}
