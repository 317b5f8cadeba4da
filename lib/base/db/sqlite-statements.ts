import type { Database, Statement } from "better-sqlite3";
import { LRUCache } from "lru-cache";
import { type Insertion, insertSql, type SqlValue, type Statements } from "./driver";

const MAX_PREPARED_STATEMENTS = 200;

/** Runs some work on the connection when that is safe. */
export type Gate = <Result>(work: () => Result | Promise<Result>) => Promise<Result>;

type Runner = (values: SqlValue[]) => unknown[];

function runnerOf(statement: Statement): Runner {
  if (!statement.reader)
    return (values) => {
      statement.run(values);
      return [];
    };
  // A migration can change which columns a star stands for, so their names cannot be kept.
  if (statement.source.includes("*")) return (values) => statement.all(values);
  // The driver's own objects take half as long again to make.
  const names = statement
    .raw()
    .columns()
    .map(({ name }) => name);
  return (values) =>
    (statement.all(values) as unknown[][]).map((cells) => {
      const row: Record<string, unknown> = {};
      for (let at = 0; at < names.length; at++) row[names[at] as string] = cells[at];
      return row;
    });
}

/** Statements on one connection, prepared once, through whichever gate the caller gives. */
export function sqliteStatements(connection: Database): (gate: Gate) => Statements {
  const prepared = new LRUCache<string, Runner>({
    max: MAX_PREPARED_STATEMENTS,
    memoMethod: (sql) => runnerOf(connection.prepare(sql).safeIntegers(false)),
  });
  const allOrNone = connection.transaction((work: () => void) => work());
  const insertions = new WeakMap<Insertion, Statement>();
  function prepareInsertion(insertion: Insertion): Statement {
    const statement = insertions.get(insertion) ?? connection.prepare(insertSql(insertion, 1));
    insertions.set(insertion, statement);
    return statement;
  }
  return (gate) => ({
    run: (sql, values) => gate(() => prepared.memo(sql)(values)),
    change: (sql, values) => gate(() => void prepared.memo(sql)(values)),
    insert: (insertion, rows) =>
      gate(() => {
        const statement = prepareInsertion(insertion);
        const insertAll = () => {
          for (const row of rows) statement.run(...insertion.columns.map((column) => row[column] ?? null));
        };
        if (connection.inTransaction) insertAll();
        else allOrNone.immediate(insertAll);
      }),
  });
}
