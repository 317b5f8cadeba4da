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

async function perform(call: Call, id: number | undefined): Promise<unknown> {
  if (call.do === "open") {
    driver = await sqliteDriver(call.dataFolder, false);
    return driver.identity;
  }
  if (!driver) throw new Error("The store is closed.");
  const transaction = transactions.get(id);
  switch (call.do) {
    case "close":
      return driver.close();
    case "begin":
      return void transactions.set(id, await driver.begin());
    case "rollback":
      transactions.delete(id);
      return transaction?.rollback();
  }
  if (id !== undefined && !transaction) throw new Error("The transaction has ended.");
  if (call.do !== "commit") return ask(transaction ?? driver.alone, call);
  transactions.delete(id);
  return transaction?.commit();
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
