// All that a person needs beside them to decide one review.

import { z } from "zod";
import type { Db, Prisma, Review } from "@/lib/base/db/types";
import { loadRoster } from "@/lib/features/fleet/agents/roster";
import { decodeStep, findingsOf, type StepContent } from "@/lib/features/runs/step-entry";
import { fieldsAsSent, stepViewOf } from "@/lib/features/runs/step-view";
import { whereKind } from "@/lib/ledger/kinds";
import { actorName, isKind } from "@/lib/ledger/leaf";
import { decodeEntry, entriesAt } from "@/lib/ledger/read";
import { nameField } from "@/lib/rules/fields";
import { nameOfFinding } from "@/lib/rules/finding-names";
import { readBallot } from "./close-hold";
import { draftException } from "./draft-exception";
import { excerptsOf } from "./excerpts";
import { rowsOf } from "./queries";
import { isBallot, mayStillBeApproved, seatNamesOf } from "./review";
import { countRunsOf } from "./store";

const EXCERPT_LENGTH = 20_000;
const NEIGHBOUR_TEXT_LENGTH = 600;
const STEPS_BEFORE = 3;
const STEPS_AFTER = 5;
const STEPS_OF_SAMPLE = 40;
const REPEATS_SHOWN = 5;
const RUNS_SHOWN = 100;
const EVENTS_SHOWN = 50;

export const reviewPageParamsSchema = z.object({ id: nameField, whole: z.literal("1").optional() });

async function stepsOf(db: Db, runId: number | null, seq: Prisma.IntFilter, take: number) {
  if (runId === null) return [];
  const rows = await db.entry.findMany({ where: { runId, seq, ...whereKind("step") }, orderBy: { seq: "asc" }, take });
  return rows.map((row) => stepViewOf(decodeStep(row), NEIGHBOUR_TEXT_LENGTH));
}

async function subjectOf(db: Db, review: Review, maxLength: number) {
  const entry = decodeEntry<StepContent>(await db.entry.findUniqueOrThrow({ where: { seq: review.seq } }));
  const { leaf, content } = entry;
  const fields = fieldsAsSent(content);
  const all = findingsOf(entry);
  const own = all.filter((each) =>
    review.kind === "hold" ? each.action === "hold" : nameOfFinding(each) === nameOfFinding(review),
  );
  const policy = (await loadRoster(db)).get(review.agent)?.policy;
  const findings = [...own, ...all.filter((finding) => !own.includes(finding))];
  const acting = findings.filter(({ action }) => action !== "shadow");
  return {
    leaf,
    erased: content === null && leaf.contentDigest !== undefined,
    excerpts: excerptsOf(fields, acting, maxLength),
    details: leaf.kind === "step" ? stepViewOf({ leaf, content }, 0).details : {},
    findings,
    manifest: content?.manifest,
    patch: policy && content ? draftException(policy, { ...fields, stage: leaf.stage }, leaf.tool, own) : undefined,
  };
}

async function ballotOf(db: Db, { id, veto }: Review, person: string) {
  const { seats, tally } = await readBallot(db, id);
  const mine = seatNamesOf({ actor: `person:${person}`, name: person });
  return { veto, tally, seats, awaitsMe: seats.some(({ voter, vote }) => vote === null && mine.includes(voter)) };
}

async function historyOf(db: Db, reviewId: string) {
  const events = await db.reviewEvent.findMany({ where: { reviewId }, orderBy: { seq: "desc" }, take: EVENTS_SHOWN });
  return (await entriesAt<{ note?: string }>(db, events)).flatMap(({ leaf, content }) =>
    isKind(leaf, "review.*") && !isKind(leaf, "review.muted", "review.unmuted") ? { leaf, note: content?.note } : [],
  );
}

/** The runs of a flag's repeats, each with its latest such step. */
async function latestRunsOf(db: Db, reviewId: string) {
  const groups = await db.reviewSubject.groupBy({
    by: "runId",
    where: { reviewId },
    _count: true,
    _max: { seq: true, at: true },
    orderBy: { _max: { seq: "desc" } },
    take: RUNS_SHOWN,
  });
  const where = { id: { in: groups.flatMap(({ runId }) => runId ?? []) } };
  const runs = await db.run.findMany({ where, select: { id: true, name: true } });
  return groups.flatMap(({ runId, _count, _max }) => {
    const run = runs.find(({ id }) => id === runId);
    return run ? { ...run, count: _count, seq: _max.seq ?? run.id, at: _max.at ?? 0 } : [];
  });
}

export type ReviewPage = NonNullable<Awaited<ReturnType<typeof readReviewPage>>>;

export async function readReviewPage(
  db: Db,
  { id, whole }: z.infer<typeof reviewPageParamsSchema>,
  { now, person }: { now: number; person: { name: string } },
) {
  const review = await db.review.findUnique({ where: { id } });
  const [row] = review && review.state !== "drawn" ? await rowsOf(db, [review], now) : [];
  if (!review || !row) return null;
  const { runId, seq, closedBy, closedAt, usedSeq, mutedUntil } = review;
  const sample = review.kind === "sample";
  const runs = review.count > 1 ? await countRunsOf(db, id) : 1;
  return {
    row,
    closed:
      closedAt === null
        ? undefined
        : { at: closedAt, by: closedBy?.startsWith("system:") ? null : actorName(closedBy ?? "") },
    usedSeq,
    undecided: mayStillBeApproved(review),
    runs,
    latestRuns: runs > 1 ? await latestRunsOf(db, id) : [],
    mutedUntil: mutedUntil > now ? mutedUntil : undefined,
    subject: sample ? undefined : await subjectOf(db, review, whole ? Number.MAX_SAFE_INTEGER : EXCERPT_LENGTH),
    before: await stepsOf(db, runId, { lt: seq }, -STEPS_BEFORE),
    after: await (sample
      ? stepsOf(db, runId, { gte: seq }, STEPS_OF_SAMPLE)
      : stepsOf(db, runId, { gt: seq }, STEPS_AFTER)),
    repeats: await db.reviewSubject.findMany({
      where: { reviewId: id, seq: { gt: seq } },
      orderBy: { seq: "desc" },
      take: REPEATS_SHOWN,
    }),
    ballot: isBallot(review) ? await ballotOf(db, review, person.name) : undefined,
    history: await historyOf(db, id),
  };
}
