import type { ConnectionInfo, SqlDriverAdapterFactory, SqlQueryable } from "@prisma/driver-adapter-utils";
import { placeholders } from "@/lib/base/lists";

export type SqlValue = string | number | null;

export interface Insertion {
  table: string;
  columns: string[];
  /** An ON CONFLICT clause, or nothing. */
  onConflict: string;
}

/** SQL sent straight to the driver. Prisma's client costs more for one statement than the rest of a step does. */
export interface Statements {
  /** Parameters are written `?`, and integers come back as numbers. */
  run(sql: string, values: SqlValue[]): Promise<unknown[]>;
  /** In a transaction, this and `insert` may settle before the database has answered. A failure then fails the commit. */
  change(sql: string, values: SqlValue[]): Promise<void>;
  insert(insertion: Insertion, rows: Record<string, SqlValue>[]): Promise<void>;
}

export interface OpenTransaction {
  forPrisma: SqlQueryable;
  statements: Statements;
  /** Either way, the transaction is over afterwards. */
  commit(): Promise<void>;
  rollback(): Promise<void>;
}

/** What each kind of database provides. */
export interface Driver {
  forPrisma: SqlDriverAdapterFactory;
  /** Prisma names the schema in each query. */
  connectionInfo?: ConnectionInfo;
  statements: Statements;
  begin(): Promise<OpenTransaction>;
  close(): Promise<void>;
}

export const quote = (name: string): string => `"${name}"`;

export function insertSql({ table, columns, onConflict }: Insertion, rows: number): string {
  const row = `(${placeholders(columns)})`;
  return `INSERT INTO ${quote(table)} (${columns.map(quote)}) VALUES ${Array(rows).fill(row)} ${onConflict}`;
}
