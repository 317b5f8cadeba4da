// What the queue's screen lists.

import { z } from "zod";
import type { Db, Review } from "@/lib/base/db/types";
import { textOf } from "@/lib/base/json";
import { fromStored } from "@/lib/base/parse";
import { reviewsOfEntries } from "@/lib/features/runs/entry-reviews";
import type { StepContent } from "@/lib/features/runs/step-entry";
import { fieldsAsSent } from "@/lib/features/runs/step-view";
import { actorName, parseLeaf } from "@/lib/ledger/leaf";
import { nameField } from "@/lib/rules/fields";
import { nameOfFinding } from "@/lib/rules/finding-names";
import { spannedText } from "@/lib/rules/judging/exceptions";
import { holdClocks } from "./hold-clock";
import { countQueue, listQueue, openBypasses, type QueueFilter } from "./queue";
import { isBallot, labelOf, type ReviewKind, type ReviewState } from "./review";
import { contentsUpTo } from "./store";

const GIST_LENGTH = 160;
/** A larger entry is read only when its item is opened, so that no agent can make the list slow. */
const MAX_LISTED_ENTRY_BYTES = 32 * 1024;

async function gistsOf(db: Db, reviews: Review[]): Promise<(review: Review) => string | undefined> {
  const seqs = reviews.map(({ seq }) => seq);
  const rows = await contentsUpTo(db, seqs, MAX_LISTED_ENTRY_BYTES);
  const contents = new Map(rows.map(({ seq, content }) => [seq, fromStored<Partial<StepContent>>(content)]));
  return ({ seq, kind, ...review }) => {
    const content = contents.get(seq);
    const step = fieldsAsSent(content);
    const finding = content?.findings?.find((each) => nameOfFinding(each) === nameOfFinding(review));
    const body = textOf(step.args ?? step.content ?? step.output) || undefined;
    const marked = finding && spannedText(step, finding);
    return (marked ?? (kind === "hold" ? body : (finding?.message ?? body)))?.slice(0, GIST_LENGTH);
  };
}

export async function rowsOf(db: Db, reviews: Review[], now: number) {
  const waiting = reviews.filter(({ kind, state }) => kind === "hold" && state === "open");
  const since = Math.min(...waiting.map(({ at }) => at));
  const clockOf = waiting.length > 0 ? await holdClocks(db, now, since) : undefined;
  const gistOf = await gistsOf(db, reviews);
  return Promise.all(
    reviews.map(async (review) => {
      const { id, seq, at, count, agent, runId, run, tool, check, code, peer, assignee, bypassCode } = review;
      const clock = waiting.includes(review) ? await clockOf?.(review) : undefined;
      return {
        ...{ id, seq, at, count, agent, runId, run, tool, check, code, peer, assignee, bypassCode },
        kind: review.kind as ReviewKind,
        state: review.state as ReviewState,
        label: labelOf(review),
        ballot: isBallot(review),
        flaggedBy: review.flaggedBy && actorName(review.flaggedBy),
        clock: clock && { ...clock, endsAt: now + clock.leftMs },
        gist: gistOf(review),
      };
    }),
  );
}

export type QueueRow = Awaited<ReturnType<typeof rowsOf>>[number];
export type Queue = Awaited<ReturnType<typeof readQueue>>;

export async function readQueue(db: Db, filter: QueueFilter, now: number) {
  const { reviews, next, holdsLeftOut } = await listQueue(db, filter, now);
  const mutes = await db.reviewMute.findMany({ where: { until: { gt: now } }, orderBy: { until: "asc" } });
  const reviewers = await db.person.findMany({
    where: { disabledAt: null, role: { not: "viewer" } },
    select: { name: true },
    orderBy: { name: "asc" },
  });
  return {
    view: filter.view,
    rows: await rowsOf(db, reviews, now),
    next,
    holdsLeftOut,
    counts: await countQueue(db, now),
    mutes: mutes.map(({ actor, ...mute }) => ({ ...mute, by: actorName(actor) })),
    reviewers: reviewers.map(({ name }) => name),
  };
}

/** Every row that a screen can hold, and more. */
const MAX_RESULTS = 200;

export const resultsParamsSchema = z.object({
  ids: z
    .string()
    .transform((text) => text.split(","))
    .pipe(z.array(nameField).max(MAX_RESULTS)),
});

export type ReviewResult = Awaited<ReturnType<typeof readResults>>[number];

/** How reviews stand that have left the list, but are still on someone's screen. */
export async function readResults(db: Db, { ids }: z.infer<typeof resultsParamsSchema>) {
  return (await db.review.findMany({ where: { id: { in: ids } } })).map((review) => ({
    id: review.id,
    state: review.state as ReviewState,
    label: labelOf(review),
    bypassCode: review.bypassCode,
  }));
}

/** The entry at a position, with its review: one that is open, else the latest. A sample is of its run's first step. */
export async function reviewOfStep(db: Db, seq: number) {
  const entry = await db.entry.findUnique({ where: { seq }, select: { leaf: true } });
  if (!entry) return undefined;
  const leaf = parseLeaf(entry.leaf);
  const reviews = (await reviewsOfEntries(db, [leaf]))(leaf);
  const sample = { runId: seq, kind: "sample", state: { not: "drawn" } };
  const review = reviews.find(({ isOpen }) => isOpen) ?? reviews[0] ?? (await db.review.findFirst({ where: sample }));
  return { runId: leaf.runId, review: review?.id };
}

export const readBypasses = async (db: Db) =>
  (await openBypasses(db)).map(({ id, agent, tool, bypassCode, closedBy, closedAt, at }) => ({
    id,
    agent,
    tool: tool ?? "",
    code: bypassCode,
    by: actorName(closedBy ?? ""),
    at: closedAt ?? at,
  }));
