import type { ConnectionInfo, SqlQueryable } from "@prisma/driver-adapter-utils";
import type { Dialect } from "./dialect";

export type SqlValue = string | number | null;
/** Only PostgreSQL takes a list. */
export type Parameter = SqlValue | readonly SqlValue[];

/** Rows to insert. `sql` is the statement in three parts, of which the second is repeated for each row. */
export interface Insertion {
  sql: readonly [into: string, row: string, conflict: string];
  width: number;
  /** Row after row. */
  values: SqlValue[];
}

export const insertSql = ([into, row, conflict]: Insertion["sql"], rows: number): string =>
  `${into} VALUES ${Array(rows).fill(row)} ${conflict}`;

/** SQL sent straight to the driver. Prisma's client costs more for one statement than the rest of a step does. */
export interface Statements {
  /** Parameters are written `?`, and integers come back as numbers. */
  run(sql: string, values: Parameter[]): Promise<object[]>;
  /** In a transaction, this and `insert` may settle before the database has answered. A failure then fails the commit. */
  change(sql: string, values: Parameter[]): Promise<void>;
  insert(insertion: Insertion): Promise<void>;
}

/** Our statements and Prisma's, on one connection. */
export type Queries = Statements & Pick<SqlQueryable, "queryRaw" | "executeRaw">;

export interface OpenTransaction extends Queries {
  /** Either way, the transaction is over afterwards. */
  commit(): Promise<void>;
  rollback(): Promise<void>;
}

/** All that code outside this folder may know of the database that it runs on. */
export interface Traits {
  /** To show, or to pass to a library. Nothing outside this folder compares it. */
  name: Dialect;
  /** Where erased text stays beyond our reach, in words for whoever erased it. */
  keepsErasedText?: string;
}

/** What each kind of database provides. */
export interface Driver {
  traits: Traits;
  identity: Pick<SqlQueryable, "provider" | "adapterName">;
  /** Prisma names the schema in each query. */
  connectionInfo?: ConnectionInfo;
  /** Each of these commits by itself. */
  alone: Queries;
  begin(): Promise<OpenTransaction>;
  /** Calls back when another writer may have appended, until stopped. It may miss any, so callers poll too. */
  listen(onAppend: () => unknown, stopped: AbortSignal): void;
  close(): Promise<void>;
}

/** Decides when a query may run, and on which connection. */
export type Gate = <Result>(work: (queries: Queries) => Promise<Result>) => Promise<Result>;

export const through = (gate: Gate): Queries => ({
  run: (sql, values) => gate((queries) => queries.run(sql, values)),
  change: (sql, values) => gate((queries) => queries.change(sql, values)),
  insert: (insertion) => gate((queries) => queries.insert(insertion)),
  queryRaw: (query) => gate((queries) => queries.queryRaw(query)),
  executeRaw: (query) => gate((queries) => queries.executeRaw(query)),
});

/** Commits what the work did, or rolls it back if the work throws. */
export async function transact<Result>(transaction: OpenTransaction, work: () => Promise<Result>): Promise<Result> {
  const result = await work().catch(async (error) => {
    // If this fails too, the connection is gone, and the transaction with it.
    await transaction.rollback().catch(() => {});
    throw error;
  });
  await transaction.commit();
  return result;
}
