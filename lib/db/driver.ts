import type { SqlDriverAdapterFactory, SqlQueryable } from "@prisma/driver-adapter-utils";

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
  statements: Statements;
  begin(): Promise<OpenTransaction>;
  close(): Promise<void>;
}

export const quote = (name: string): string => `"${name}"`;
