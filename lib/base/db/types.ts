import type { Driver, Statements, Traits } from "./driver";
import type { Filter } from "./filter";
import type { Prisma, PrismaClient } from "./generated/sqlite/client";

/** Prisma, inside or outside a transaction. The PostgreSQL client has the same shape. */
export type Db = Prisma.TransactionClient & {
  readonly $traits: Traits;
  readonly $statements: Statements;
  /** Past any filter, for a hash, a time, or a yes or no. boundary.test.ts lists the files that may use it. */
  readonly $unfiltered: Db;
};

export type Client = PrismaClient &
  Db & {
    readonly $listen: Driver["listen"];
    /** A handle that only reads, and only what the filter lets through. Those with one key share the latest filter. */
    $filtered(key: string, filter: Filter): Client;
    /** A transaction, for the writer alone: one at a time. */
    $write<Result>(work: (db: Db) => Promise<Result>): Promise<Result>;
  };

export type * from "./generated/sqlite/client";

export interface StoreLocation {
  dataFolder: string;
  databaseUrl?: string | undefined;
}
