import type { Driver, Statements, Traits } from "./driver";
import type { Prisma, PrismaClient } from "./generated/sqlite/client";

/** Prisma, inside or outside a transaction. The PostgreSQL client has the same shape. */
export type Db = Prisma.TransactionClient & { readonly $traits: Traits; readonly $statements: Statements };

export type Client = PrismaClient &
  Db & {
    readonly $listen: Driver["listen"];
    /** A transaction, for the writer alone: one at a time. */
    $write<Result>(work: (db: Db) => Promise<Result>): Promise<Result>;
  };

export type * from "./generated/sqlite/client";

export interface StoreLocation {
  dataFolder: string;
  databaseUrl?: string | undefined;
}
