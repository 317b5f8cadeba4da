import { queryRows } from "@/lib/base/db/sql";
import type { Db } from "@/lib/base/db/types";
import type { Reason } from "@/lib/rules/vocabulary";

const MAX_GROUPS = 100;

/** Each run that a check has halted, with that check and the time. Without a range, SQLite would scan every run. */
export const HALTED_RUNS = `(SELECT r."id", r."agent", r."haltReason", r."haltSeq", f."check", f."at" FROM "Run" r
  JOIN "Finding" f ON f."seq" = r."haltSeq"
    AND f."position" = (SELECT MIN("position") FROM "Finding" WHERE "seq" = r."haltSeq" AND "action" = 'halt')
  WHERE r."haltSeq" > 0) AS "halted"`;

export interface HaltedRunGroup {
  agent: string;
  check: string;
  haltReason: Reason;
  runs: number;
  firstAt: number;
  lastAt: number;
  /** Give it as `upToSeq` to reopen only the runs that were counted here. */
  lastSeq: number;
}

export function groupHaltedRuns(db: Db): Promise<HaltedRunGroup[]> {
  return queryRows(
    db,
    `SELECT "agent", "check", "haltReason", COUNT(*) AS "runs", MIN("at") AS "firstAt", MAX("at") AS "lastAt", MAX("haltSeq") AS "lastSeq"
     FROM ${HALTED_RUNS} GROUP BY "agent", "check", "haltReason" ORDER BY "lastSeq" DESC LIMIT ${MAX_GROUPS}`,
  );
}
