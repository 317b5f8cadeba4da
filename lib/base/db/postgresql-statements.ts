import { hash } from "node:crypto";
import { LRUCache } from "lru-cache";
import pg from "pg";
import { type Insertion, insertSql, type Parameter, type Statements } from "./driver";
import { MAX_PREPARED_STATEMENTS } from "./limits";

/** Any number of rows is sent as a few statements of these sizes, so that there are few to prepare. */
const ROWS_PER_INSERT = [64, 32, 16, 8, 4, 2, 1];

const AS_NUMBERS: number[] = [pg.types.builtins.INT8, pg.types.builtins.NUMERIC];
const types: pg.CustomTypesConfig = {
  getTypeParser: (id) => (AS_NUMBERS.includes(id) ? Number : pg.types.getTypeParser(id)),
};

/** One with a name is planned once on each connection. */
const statements = new LRUCache<string, { name: string; text: string }>({
  max: MAX_PREPARED_STATEMENTS,
  memoMethod(sql) {
    let position = 0;
    return { name: hash("sha1", sql), text: sql.replaceAll("?", () => `$${++position}`) };
  },
});

const insertions = new Map<Insertion["sql"], { rows: number; text: string }[]>();

function queryOf(sql: string, values: Parameter[], prepares: boolean): pg.QueryConfig {
  const { name, text } = statements.memo(sql);
  return { name: prepares ? name : undefined, text, values, types };
}

/** `send` waits for the answer, and `post` need not. A named statement lives in its session, so only one that we keep `prepares`. */
export function postgresqlStatements(
  send: (query: pg.QueryConfig) => Promise<pg.QueryResult>,
  post: (query: pg.QueryConfig) => Promise<unknown>,
  prepares: boolean,
): Statements {
  return {
    // With parameters, a plan that was made while a table was small could be kept after it has grown.
    run: async (sql, values) => (await send(queryOf(sql, values, prepares && values.length === 0))).rows,
    change: async (sql, values) => void (await post(queryOf(sql, values, prepares))),
    async insert({ sql, width, values }) {
      const sqlFor = insertions.get(sql) ?? ROWS_PER_INSERT.map((rows) => ({ rows, text: insertSql(sql, rows) }));
      insertions.set(sql, sqlFor);
      let at = 0;
      for (const { rows, text } of sqlFor) {
        for (; at + rows * width <= values.length; at += rows * width)
          await post(queryOf(text, values.slice(at, at + rows * width), prepares));
      }
    },
  };
}
