import type { Database, Statement } from "better-sqlite3";
import { LRUCache } from "lru-cache";
import { insertSql, type Statements } from "./driver";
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
    async insert({ sql, width, values }) {
      const statement = prepared.memo(insertSql(sql, 1));
      const insertAll = () => {
        for (let at = 0; at < values.length; at += width) statement.run(...values.slice(at, at + width));
      };
      if (connection.inTransaction) insertAll();
      else allOrNone.immediate(insertAll);
    },
  };
}
