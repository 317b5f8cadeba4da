// A share of unflagged runs goes before a person, so that what the checks miss is measured too.

import { insertRows } from "@/lib/base/db/rows";
import type { Review } from "@/lib/base/db/types";
import { SECOND_MS } from "@/lib/base/time";
import { rosterView } from "@/lib/features/fleet/agents/roster";
import type { StepLeaf } from "@/lib/features/runs/step-entry";
import type { Batch } from "@/lib/ledger/memory";
import type { Tx } from "@/lib/ledger/transaction";
import { DEFAULT_FLAG_LIFETIME_MS } from "@/lib/rules/policy/review-settings";
import { appendToReview, SCHEDULER } from "./review";

/** A run has no last step that says so. It counts as over once it has been quiet for this long. */
const SAMPLE_QUIET_MS = 30 * SECOND_MS;

const drawnRuns: Batch<Pick<StepLeaf, "seq" | "at" | "agent" | "run">[]> = {
  create: () => [],
  flush: (db, leaves) =>
    insertRows(
      db,
      "Review",
      leaves.map(({ seq, at, agent, run }) => ({
        id: `review_${seq}_sample`,
        ...{ kind: "sample", state: "drawn", seq, at, lastAt: at, count: 1, agent, runId: seq, run, check: "" },
        ...{ mutedUntil: 0, dueAt: at + SAMPLE_QUIET_MS },
      })),
    ),
};

/** A run is drawn at its first step, so that its length and content have no bearing on the draw. */
export function drawRun(tx: Tx, leaf: StepLeaf, sampleRate = 0): void {
  if (leaf.seq === leaf.runId && Math.random() < sampleRate) tx.batch(drawnRuns).push(leaf);
}

/** Queues a drawn run that has gone quiet, drops one that was flagged or stopped meanwhile, and waits for the rest. */
export async function settleDrawnRun(tx: Tx, sample: Review): Promise<void> {
  const where = { id: sample.id };
  const run = await tx.db.run.findUnique({ where: { id: sample.seq } });
  if (run?.outcome !== "proceed") return void (await tx.db.review.delete({ where }));
  const quietAt = run.lastAt + SAMPLE_QUIET_MS;
  if (quietAt > tx.now) return void (await tx.db.review.update({ where, data: { dueAt: quietAt } }));
  const lifetimeMs = (await tx.view(rosterView)).get(run.agent)?.policy.flagLifetimeMs ?? DEFAULT_FLAG_LIFETIME_MS;
  appendToReview(tx, sample, { kind: "review.sampled", actor: SCHEDULER });
  await tx.db.review.update({ where, data: { state: "open", lastAt: run.lastAt, dueAt: tx.now + lifetimeMs } });
  await tx.db.reviewSubject.create({ data: { reviewId: sample.id, seq: run.id, at: run.startedAt, runId: run.id } });
}
