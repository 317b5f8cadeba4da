// Holds one SQLite connection at a time, and does for the main thread all that waits on the disk or on a lock.
import { parentPort } from "node:worker_threads";
import type { Driver, OpenTransaction, Queries } from "./driver";
import { sqliteDriver } from "./sqlite";
import { type Answer, type Call, failureOf, type Query, type Request } from "./sqlite-calls";

let driver: Driver | undefined;
const transactions = new Map<number | undefined, OpenTransaction>();

function ask(queries: Queries, call: Query): Promise<unknown> {
  if ("query" in call) return queries[call.do](call.query);
  return call.do === "insert" ? queries.insert(call.insertion) : queries[call.do](call.sql, call.values);
}

async function begin(opened: Driver, id: number | undefined): Promise<void> {
  transactions.set(id, await opened.begin());
  if (driver !== opened) throw new Error("The store is closed.");
}

/** Nobody can end a transaction that began too late, and it would keep the lock. */
async function close(opened: Driver): Promise<void> {
  driver = undefined;
  for (const transaction of transactions.values()) await transaction.rollback();
  transactions.clear();
  await opened.close();
}

async function perform(call: Call, id: number | undefined): Promise<unknown> {
  if (call.do === "open") {
    driver = await sqliteDriver(call.dataFolder, false);
    return driver.identity;
  }
  const transaction = transactions.get(id);
  if (call.do === "commit" || call.do === "rollback") transactions.delete(id);
  if (call.do === "rollback") return transaction?.rollback();
  if (!driver) throw new Error("The store is closed.");
  if (call.do === "close") return close(driver);
  if (call.do === "begin") return begin(driver, id);
  if (id !== undefined && !transaction) throw new Error("The transaction has ended.");
  return call.do === "commit" ? transaction?.commit() : ask(transaction ?? driver.alone, call);
}

async function answer({ id, transaction, calls }: Request): Promise<Answer> {
  try {
    let result: unknown;
    for (const call of calls) result = await perform(call, transaction);
    return { id, result };
  } catch (error) {
    // Whoever sent an earlier change may not be waiting to hear that it failed, so nothing more of this may commit.
    await perform({ do: "rollback" }, transaction).catch(() => {});
    return { id, failure: failureOf(error) };
  }
}

parentPort?.on("message", async (request: Request) => parentPort?.postMessage(await answer(request)));
