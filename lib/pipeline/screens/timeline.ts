import { z } from "zod";
import type { Db, Run } from "@/lib/base/db/types";
import { positionField } from "@/lib/base/paging";
import { loadRoster } from "@/lib/features/fleet/agents/roster";
import { contestsBehind } from "@/lib/features/peers/contest-list";
import { type ReviewLink, reviewsOfEntries } from "@/lib/features/runs/entry-reviews";
import type { StepContent } from "@/lib/features/runs/step-entry";
import { type StepView, stepViewOf } from "@/lib/features/runs/step-view";
import type { Leaf } from "@/lib/ledger/leaf";
import { pagesOf } from "@/lib/ledger/pages";
import { decodeEntry, type ReadEntry } from "@/lib/ledger/read";
import { CYCLE_CEILING } from "@/lib/rules/policy/schema";
import { withStates } from "./run-list";

export const ENTRIES_PER_TIMELINE = 200;
const STEPS_BEFORE_FOCUS = 20;
const MAX_CHILDREN_SHOWN = 20;

export const timelineParamsSchema = z.object({
  id: positionField,
  /** Open at this entry, and show its content in full. */
  step: positionField.optional(),
  after: positionField.optional(),
});

export type TimelineItem =
  { step: StepView; event?: undefined } | { step?: undefined; event: { leaf: Leaf; note?: string } };

export interface Cycle {
  /** Null for steps that no decision follows, such as a closing response. */
  number: number | null;
  items: TimelineItem[];
}

/** Whether the run's count of cycles went up with this step. */
const usedCycle = ({ stage, outcome, reason, findings, facts }: StepView["leaf"]): boolean =>
  stage === "decide" &&
  facts?.resumes === undefined &&
  reason !== "cycle_limit" &&
  (outcome !== "halt" || findings !== undefined);

/** A cycle is a decision with the steps that led to it. Its act joins it, however late. */
function groupIntoCycles(items: TimelineItem[], cyclesBefore: number): Cycle[] {
  const cycles: Cycle[] = [];
  const byDecision = new Map<string | undefined, Cycle>();
  let number = cyclesBefore;
  let decided = true;
  for (const item of items) {
    const leaf = item.step?.leaf;
    let cycle = leaf ? byDecision.get(leaf.stage === "act" ? leaf.facts?.decision : leaf.step) : cycles.at(-1);
    if (!cycle) {
      cycle = (!decided && cycles.at(-1)) || { number: null, items: [] };
      if (cycle.items.length === 0) cycles.push(cycle);
      decided = leaf?.stage === "decide";
    }
    cycle.items.push(item);
    if (leaf?.stage === "decide") byDecision.set(leaf.step, cycle);
    if (leaf && usedCycle(leaf)) cycle.number = ++number;
  }
  return cycles;
}

function itemOf(entry: ReadEntry<StepContent & { reason?: unknown; note?: unknown }>, focus?: number): TimelineItem {
  const { leaf, content } = entry;
  if (leaf.kind === "step")
    return { step: stepViewOf({ leaf, content }, leaf.seq === focus ? Number.POSITIVE_INFINITY : undefined) };
  const note = [content?.reason, content?.note, content?.findings?.[0]?.message].find(
    (text) => typeof text === "string",
  );
  return { event: { leaf, note } };
}

async function conversationOf(db: Db, { id, conversationId }: Run) {
  if (conversationId === null) return null;
  const select = { id: true };
  return {
    ...(await db.conversation.findUniqueOrThrow({ where: { id: conversationId } })),
    previous: await db.run.findFirst({ where: { conversationId, id: { lt: id } }, orderBy: { id: "desc" }, select }),
    next: await db.run.findFirst({ where: { conversationId, id: { gt: id } }, orderBy: { id: "asc" }, select }),
  };
}

async function reviewsBySeq(db: Db, items: TimelineItem[]): Promise<Record<number, ReviewLink[]>> {
  const leaves = items.map(({ step, event }) => (step ?? event).leaf);
  const reviewsOf = await reviewsOfEntries(db, leaves);
  const pairs = leaves.map((leaf) => [leaf.seq, reviewsOf(leaf)] as const);
  return Object.fromEntries(pairs.filter(([, reviews]) => reviews.length > 0));
}

async function startOfPage(db: Db, runId: number, step: number | undefined): Promise<number> {
  if (step === undefined) return 0;
  const where = { runId, seq: { lt: step } };
  if ((await db.entry.count({ where, take: ENTRIES_PER_TIMELINE })) < ENTRIES_PER_TIMELINE) return 0;
  return (
    (await db.entry.findFirst({ where, orderBy: { seq: "desc" }, skip: STEPS_BEFORE_FOCUS, select: { seq: true } }))
      ?.seq ?? 0
  );
}

export type Timeline = NonNullable<Awaited<ReturnType<typeof readTimeline>>>;

export async function readTimeline(db: Db, { id, step, ...params }: z.infer<typeof timelineParamsSchema>) {
  const roster = await loadRoster(db);
  const [run] = await withStates(db, roster, await db.run.findMany({ where: { id } }));
  if (!run) return null;
  const after = params.after ?? (await startOfPage(db, id, step));
  const rows = await db.entry.findMany({
    where: { runId: id, seq: { gt: after } },
    orderBy: { seq: "asc" },
    take: ENTRIES_PER_TIMELINE + 1,
    select: { seq: true },
  });
  const page = rows.slice(0, ENTRIES_PER_TIMELINE).map(({ seq }) => seq);
  const items: TimelineItem[] = [];
  for await (const entries of pagesOf(db, page)) items.push(...entries.map((row) => itemOf(decodeEntry(row), step)));
  const earlier = await db.entry.findMany({
    where: { runId: id, stage: "decide", seq: { lte: after } },
    select: { leaf: true },
  });
  const cyclesBefore = earlier.filter(({ leaf }) => usedCycle(JSON.parse(leaf))).length;

  const policy = roster.get(run.agent)?.policy;
  return {
    run,
    watched: policy?.mode === "watch",
    limits: {
      ...policy?.budget,
      cycles: (policy?.mode === "enforce" ? policy.maxCycles : CYCLE_CEILING) + run.extraCycles,
    },
    contests: run.haltReason === "preemption_confirmed" && run.haltSeq ? await contestsBehind(db, run.haltSeq) : [],
    reviews: await reviewsBySeq(db, items),
    conversation: await conversationOf(db, run),
    children: await db.run.findMany({
      where: { parentId: id },
      orderBy: { id: "asc" },
      take: MAX_CHILDREN_SHOWN,
      select: { id: true, agent: true, name: true },
    }),
    cycles: groupIntoCycles(items, cyclesBefore),
    focus: step ?? null,
    isFirstPage: after === 0,
    next: rows.length > page.length ? (page.at(-1) ?? null) : null,
  };
}
