import { z } from "zod";
import { sql } from "@/lib/base/db/sql";
import type { Db } from "@/lib/base/db/types";
import { kindIn, NOTABLE } from "@/lib/ledger/entry-store";

const outputRow = z.object({ seq: z.number(), agent: z.string(), runId: z.number(), notes: z.string() });

/** The steps whose notes hold the prints of what an agent put out, or may hold them under their seal. */
export const outputsAfter = (db: Db, seq: number) =>
  sql`SELECT "seq", "agent", "runId", "notes" FROM "Entry" WHERE "seq" > ${seq}
    AND "stage" IN ('decide', 'respond') AND "outcome" IN ('proceed', 'flag')
    AND ("notes" LIKE '%"prints"%' OR "notes" LIKE '%"sealed"%')
    ORDER BY "seq"`.rows(db, outputRow);

const callRow = outputRow.extend({ at: z.number(), leaf: z.string() });

/** The permits whose notes name a resource. */
export const resourceCallsAfter = (db: Db, seq: number) =>
  sql`SELECT "seq", "at", "agent", "runId", "leaf", "notes" FROM "Entry" WHERE "seq" > ${seq}
    AND "stage" = 'decide' AND "outcome" IN ('proceed', 'flag') AND "notes" LIKE '%"resources"%'
    ORDER BY "seq"`.rows(db, callRow);

const erasureRow = outputRow.pick({ seq: true, runId: true });

/** Each with its latest erasure. */
export const runsErasedAfter = (db: Db, seq: number) =>
  sql`SELECT "runId", MAX("seq") AS "seq" FROM "Entry" WHERE "seq" > ${seq} AND ${NOTABLE}
    AND ${kindIn("content.erased")} AND "runId" IS NOT NULL GROUP BY "runId"`.rows(db, erasureRow);
