import type { Dialect } from "./dialect";
import type { Prisma, PrismaClient } from "./generated/sqlite/client";

/** Prisma, inside or outside a transaction. The PostgreSQL client has the same shape. */
export type Db = Prisma.TransactionClient & { readonly $dialect: Dialect };
export type Client = PrismaClient & Db;

export type * from "./generated/sqlite/client";

export interface StoreLocation {
  dataFolder: string;
  databaseUrl?: string | undefined;
}
