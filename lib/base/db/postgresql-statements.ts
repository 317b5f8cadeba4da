import { hash } from "node:crypto";
import { LRUCache } from "lru-cache";
import pg from "pg";
import { type Insertion, insertSql, type SqlValue, type Statements } from "./driver";

const MAX_REMEMBERED_STATEMENTS = 200;

/** Any number of rows is sent as a few statements of these sizes, so that there are few to prepare. */
const ROWS_PER_INSERT = [64, 32, 16, 8, 4, 2, 1];

const AS_NUMBERS: number[] = [pg.types.builtins.INT8, pg.types.builtins.NUMERIC];
const types: pg.CustomTypesConfig = {
  getTypeParser: (id) => (AS_NUMBERS.includes(id) ? Number : pg.types.getTypeParser(id)),
};

/** One with a name is planned once on each connection. */
type Statement = { name: string; text: string };

function statementOf(sql: string): Statement {
  let position = 0;
  return { name: hash("sha1", sql), text: sql.replaceAll("?", () => `$${++position}`) };
}

const statements = new LRUCache<string, Statement>({ max: MAX_REMEMBERED_STATEMENTS, memoMethod: statementOf });

const insertStatements = new WeakMap<Insertion, Map<number, Statement>>();

function statementFor(insertion: Insertion, rows: number): Statement {
  const byRows = insertStatements.get(insertion) ?? new Map<number, Statement>();
  insertStatements.set(insertion, byRows);
  const statement = byRows.get(rows) ?? statementOf(insertSql(insertion, rows));
  byRows.set(rows, statement);
  return statement;
}

/** `send` waits for the answer, and `post` need not. A named statement lives in its session, so only one that we keep `prepares`. */
export function postgresqlStatements(
  send: (query: pg.QueryConfig) => Promise<pg.QueryResult>,
  post: (query: pg.QueryConfig) => Promise<unknown>,
  prepares: boolean,
): Statements {
  const query = ({ name, text }: Statement, values: SqlValue[]) => ({
    name: prepares ? name : undefined,
    text,
    values,
  });
  const change: Statements["change"] = async (sql, values) => void (await post(query(statements.memo(sql), values)));
  return {
    async run(sql, values) {
      const { name, text } = statements.memo(sql);
      // With parameters, a plan that was made while a table was small could be kept after it has grown.
      return (await send({ name: prepares && values.length === 0 ? name : undefined, text, values, types })).rows;
    },
    change,
    async insert(insertion, rows) {
      for (let done = 0; done < rows.length; ) {
        const count = ROWS_PER_INSERT.find((size) => size <= rows.length - done) ?? 1;
        const values: SqlValue[] = [];
        for (const row of rows.slice(done, done + count))
          for (const column of insertion.columns) values.push(row[column] ?? null);
        await post(query(statementFor(insertion, count), values));
        done += count;
      }
    },
  };
}
