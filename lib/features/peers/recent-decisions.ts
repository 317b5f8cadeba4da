// An agent's latest decisions, read back from the ledger, so that ordinary steps need keep no count of them.

import { setImmediate as nextTurn } from "node:timers/promises";
import type { Db } from "@/lib/base/db/types";
import { fromStored } from "@/lib/base/parse";
import type { StepLeaf } from "@/lib/features/runs/step-entry";
import { whereKind } from "@/lib/ledger/kinds";
import { expectKind, parseLeaf } from "@/lib/ledger/leaf";
import { DEFAULT_POINT } from "@/lib/rules/inversion/contest";
import { noteOf } from "@/lib/rules/inversion/note";
import type { Move } from "@/lib/rules/inversion/surface";

const MAX_RECENT_STEPS = 3000;
const STEPS_PER_PAGE = 250;
const MAX_RECENT_RUNS = 500;

export type RecordedMove = Move & { seq: number };

async function recentRunIds(db: Db, agent: string): Promise<number[]> {
  const select = { id: true, steps: true };
  const runs = await db.run.findMany({ where: { agent }, orderBy: { id: "desc" }, take: MAX_RECENT_RUNS, select });
  let steps = 0;
  const enough = runs.findIndex((run) => {
    steps += run.steps;
    return steps >= MAX_RECENT_STEPS;
  });
  return runs.slice(0, enough < 0 ? undefined : enough + 1).map(({ id }) => id);
}

export type RecentStep = { leaf: StepLeaf; note: ReturnType<typeof noteOf> };

/** Oldest first. They are read a page at a time, which shares the thread. */
export async function recentSteps(db: Db, agent: string, after = 0): Promise<RecentStep[]> {
  const runId = { in: await recentRunIds(db, agent) };
  const where = { runId, stage: { in: ["observe", "decide", "act"] }, ...whereKind("step") };
  const steps: RecentStep[] = [];
  while (steps.length < MAX_RECENT_STEPS) {
    const rows = await db.entry.findMany({
      where: { ...where, seq: { gt: after, lt: steps.at(-1)?.leaf.seq } },
      select: { leaf: true, notes: true },
      orderBy: { seq: "desc" },
      take: STEPS_PER_PAGE,
    });
    for (const { leaf, notes } of rows)
      steps.push({ leaf: expectKind(parseLeaf(leaf), "step"), note: noteOf({ notes: fromStored(notes ?? "{}") }) });
    if (rows.length < STEPS_PER_PAGE) break;
    await nextTurn();
  }
  return steps.reverse();
}

/** Choices are content. Without them every decision would seem to be at one point, so none is given. */
export const recentDecisions = async (db: Db, agent: string) =>
  movesOf(db.$sight?.readsContent === false ? [] : await recentSteps(db, agent));

/** By point, oldest first. */
export function movesOf(steps: RecentStep[]): Map<string, RecordedMove[]> {
  const byPoint = new Map<string, RecordedMove[]>();
  const cuesByRun = new Map<number, Pick<Move, "channel" | "outcome">>();
  const counted = new Set<number>();
  for (const { leaf, note } of steps) {
    const { seq, at, runId, stage, tool = "", facts } = leaf;
    const cues = cuesByRun.get(runId) ?? {};
    cuesByRun.set(runId, cues);
    if (stage === "observe") cues.channel = note.channel;
    if (stage === "act") cues.outcome = facts?.ok ? "ok" : "failed";
    // The guard gave no verdict on a decision that a halt or an earlier hold answered.
    if (stage !== "decide" || !facts?.verdict) continue;
    counted.add(seq);
    if (counted.has(facts.resumes ?? 0)) continue;
    if (note.choiceErased) continue;
    const point = note.point ?? DEFAULT_POINT;
    const moves = byPoint.get(point) ?? [];
    moves.push({ seq, at, choice: note.choice ?? tool, options: note.options, ...cues });
    byPoint.set(point, moves);
  }
  return byPoint;
}
