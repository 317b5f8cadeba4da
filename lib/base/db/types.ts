import type { Driver, Statements, Traits } from "./driver";
import type { Filter } from "./filter";
import type { Prisma, PrismaClient } from "./generated/sqlite/client";

/** What a limited person may read, worked out against the agents of the moment. As plain data, it can cross threads. */
export interface Sight {
  /** Null is the whole fleet. */
  tags: string[] | null;
  readsContent: boolean;
  /** The agents within reach, and the rest. */
  own: string[];
  others: string[];
  /** The reach's tags, and any more that its agents have. Their policies and halts bear on those agents. */
  knownTags: string[];
}

/** Prisma, inside or outside a transaction. The PostgreSQL client has the same shape. */
export type Db = Prisma.TransactionClient & {
  readonly $traits: Traits;
  readonly $statements: Statements;
  /** Absent on a handle that sees everything. */
  readonly $sight?: Sight;
  /** Past any filter, for a hash, a time, or a yes or no. boundary.test.ts lists the files that may use it. */
  readonly $unfiltered: Db;
};

export type Client = PrismaClient &
  Db & {
    readonly $listen: Driver["listen"];
    /** A handle that only reads, and only what the filter lets through. Those of one reach share the latest. */
    $filtered(sight: Sight, filter: Filter): Client;
    /** A transaction, for the writer alone: one at a time. */
    $write<Result>(work: (db: Db) => Promise<Result>): Promise<Result>;
  };

export type * from "./generated/sqlite/client";

export interface StoreLocation {
  dataFolder: string;
  databaseUrl?: string | undefined;
}
