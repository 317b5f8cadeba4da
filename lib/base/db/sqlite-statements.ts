import type { Database, Statement } from "better-sqlite3";
import { LRUCache } from "lru-cache";
import type { Statements } from "./driver";
import { MAX_PREPARED_STATEMENTS } from "./limits";

/** Statements on one connection, each prepared once. */
export function sqliteStatements(connection: Database): Statements {
  const prepared = new LRUCache<string, Statement<unknown[], object>>({
    max: MAX_PREPARED_STATEMENTS,
    memoMethod: (sql) => connection.prepare<unknown[], object>(sql).safeIntegers(false),
  });
  const allOrNone = connection.transaction((work: () => void) => work());
  return {
    run: async (sql, values) => prepared.memo(sql).all(values),
    change: async (sql, values) => void prepared.memo(sql).run(values),
    async insert({ columns, sqlFor }, rows) {
      const statement = prepared.memo(sqlFor(1));
      const insertAll = () => {
        for (const row of rows) statement.run(...columns.map((column) => row[column] ?? null));
      };
      if (connection.inTransaction) insertAll();
      else allOrNone.immediate(insertAll);
    },
  };
}
