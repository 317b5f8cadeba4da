import { z } from "zod";
import { queryRows } from "@/lib/base/db/sql";
import { conflict } from "@/lib/base/problem";
import { resultOf } from "@/lib/base/result";
import type { Core } from "@/lib/features/core";
import { flipSwitch } from "@/lib/features/kill-switch/kill-switch";
import type { Actor } from "@/lib/ledger/leaf";
import { noteField } from "@/lib/rules/fields";
import { reviewNamed } from "./review";

/** Each run gets a halt and a receipt of its own. Past this many, halting the agent is the better tool. */
export const MAX_RUNS_HALTED_AT_ONCE = 100;

export const runsHaltSchema = z.object({ reason: noteField });

export interface RunsHalted {
  halted: { run: string; id: string; seq: number }[];
  /** Runs that had a halt of their own. */
  alreadyHalted: number;
  failed: { run: string; code: string; detail: string }[];
  /** Runs past the limit, which were not halted. Another request takes the next of them. */
  left: number;
}

// No run says that it is over, so a quiet one can still act. So can one under a wider halt or a drill, once that ends.
const RUNS_OF_REVIEW = `SELECT r."name", CASE WHEN r."id" IN
    (SELECT "runId" FROM "Halt" WHERE "releasedAt" IS NULL AND "drillId" IS NULL) THEN 1 ELSE 0 END AS "halted"
  FROM "Run" r WHERE r."id" IN (SELECT "runId" FROM "ReviewSubject" WHERE "reviewId" = ? UNION SELECT "runId" FROM "Review" WHERE "id" = ?)
  ORDER BY r."lastSeq" DESC`;

/** Halts the runs that a review stands for, the latest to act first. */
export async function haltRunsOfReview(core: Core, actor: Actor, id: string, reason: string): Promise<RunsHalted> {
  const { agent } = await reviewNamed(core.db, id);
  const runs = await queryRows<{ name: string; halted: number }>(core.db, RUNS_OF_REVIEW, id, id);
  if (runs.length === 0) throw conflict("review_has_no_run", "This review is about no run. Halt its agent instead.");
  const free = runs.filter(({ halted }) => !halted).map(({ name }) => name);
  const attempts = await Promise.all(
    free.slice(0, MAX_RUNS_HALTED_AT_ONCE).map(async (run) => ({
      run,
      ...(await resultOf(() => flipSwitch(core, actor, { scope: { kind: "run", agent, run }, reason }))),
    })),
  );
  return {
    halted: attempts.flatMap(({ run, value }) => (value ? { run, id: value.id, seq: value.seq } : [])),
    alreadyHalted: runs.length - free.length,
    failed: attempts.flatMap(({ run, failure }) =>
      failure ? { run, code: failure.code, detail: failure.message } : [],
    ),
    left: free.length - attempts.length,
  };
}
