import type { Dialect } from "./dialect";
import type { Statements } from "./driver";
import type { Prisma, PrismaClient } from "./generated/sqlite/client";

/** Prisma, inside or outside a transaction. The PostgreSQL client has the same shape. */
export type Db = Prisma.TransactionClient & { readonly $dialect: Dialect; readonly $statements: Statements };

export type Client = PrismaClient &
  Db & {
    /** Whether another process does the work, so that this one is free while it waits. */
    readonly $isRemote: boolean;
    /** A transaction, for the writer alone: one at a time. */
    $write<Result>(work: (db: Db) => Promise<Result>): Promise<Result>;
  };

export type * from "./generated/sqlite/client";

export interface StoreLocation {
  dataFolder: string;
  databaseUrl?: string | undefined;
}
