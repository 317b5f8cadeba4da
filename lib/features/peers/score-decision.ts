// Scores a decision in the contests at its point: first to judge it, then, once it has a position, for the record.
import type { Contest, Draw } from "@/lib/base/db/types";
import type { PendingStep } from "@/lib/features/runs/participant";
import type { StepLeaf } from "@/lib/features/runs/step-entry";
import { indicatorsOf } from "@/lib/rules/inversion/betting-test";
import { type Standing, standingOf } from "@/lib/rules/inversion/contest";
import type { Habit } from "@/lib/rules/inversion/habit";
import { oddsAt, openContest, recordTrial, type Trial, tracksAfter, tracksOf } from "./contests";
import { wasShownBefore } from "./draws";
import { habitNow, memoryOf, type PointMemory, readMemory, saveMemory } from "./point-memory";

/** More reports than this for one decision stay pending. */
const MAX_ACTIONS_PER_DECISION = 100;

interface Choice {
  point: string;
  choice: string;
  options?: number;
}

export interface Scoring extends Choice {
  habit: Habit;
  contests: Contest[];
  /** In order, each with its peer. At most one of a peer's counts. */
  trials: [peer: string, trial: Trial][];
}

export async function beginScoring({ tx, agent }: PendingStep, choice: Choice): Promise<Scoring> {
  const { point } = choice;
  const memory: PointMemory = (await readMemory(tx.db, agent.name, point)) ?? memoryOf([]);
  const contests = await tx.db.contest.findMany({ where: { agent: agent.name, point } });
  return { habit: habitNow(memory), contests, trials: [], ...choice };
}

/** Pairs the decision with the actions that were reported ahead of it. */
export async function pairReports(
  { tx, step, history }: PendingStep,
  scoring: Scoring,
  draw: Draw | undefined,
): Promise<void> {
  const { choice, options, habit, contests, trials } = scoring;
  const peers = new Map(contests.map(({ id, peer }) => [id, peer]));
  // A held decision has been visible since it was first sent.
  const [held] = history.sendings(step.id);
  const ahead = held && { OR: [{ seq: { lt: held.seq } }, { madeAt: { lt: held.at } }] };
  const actions = await tx.db.peerAction.findMany({
    where: {
      contestId: { in: [...peers.keys()] },
      run: step.run,
      state: "pending",
      OR: [{ decision: null, ...ahead }, { decision: step.id }],
    },
    take: MAX_ACTIONS_PER_DECISION,
  });
  // A run's own reports come first, so that runs side by side do not take each other's.
  for (const contestId of peers.keys()) {
    if (actions.some((action) => action.contestId === contestId)) continue;
    const where = { contestId, state: "pending", decision: null, ...ahead };
    actions.push(...(await tx.db.peerAction.findMany({ where, orderBy: { seq: "asc" }, take: 1 })));
  }
  actions.sort((a, b) => a.seq - b.seq);
  const shown = wasShownBefore(history, draw?.seq, step.id);
  const timely = actions.filter(({ seq, madeAt }) => !shown && (!held || seq < held.seq || madeAt < held.at));
  for (const action of actions) {
    const { seq, contestId, anticipates, madeAt } = action;
    // One decision is one trial. A peer that covers several options is judged by its last word.
    const isLast = timely.findLast((other) => other.contestId === contestId) === action;
    const discount = isLast ? undefined : timely.includes(action) ? "repeated" : "reaction";
    const odds = oddsAt(anticipates, { choice, habit, options, draw });
    const leadMs = held ? held.at - madeAt : Math.max(0, tx.now - madeAt);
    const borrowed = action.run !== step.run;
    const trial: Trial = { actionSeq: seq, leadMs, discount, borrowed, ...odds };
    trials.push([peers.get(contestId) ?? "", trial]);
  }
}

/** How a contest stands once the trial counts, and whether that takes its evidence up by an indicator. */
export function standingAfter(contest: Contest, trial: Trial | undefined): { standing: Standing; gained: boolean } {
  const tracks = tracksAfter(contest, trial);
  const gained = !!trial && indicatorsOf(tracks[trial.track]) > indicatorsOf(tracksOf(contest)[trial.track]);
  return { standing: standingOf(contest.peer, contest.point, tracks), gained };
}

export const standingsAfter = ({ contests, trials }: Scoring) =>
  contests.map((contest) =>
    standingAfter(contest, trials.find(([peer, { discount }]) => peer === contest.peer && !discount)?.[1]),
  );

export async function recordScoring({ tx, agent }: PendingStep, scoring: Scoring, leaf: StepLeaf): Promise<void> {
  const { point, choice, options, habit, contests, trials } = scoring;
  await saveMemory(tx.db, agent.name, point, { earlier: habit, latest: { seq: leaf.seq, choice, options } });
  for (const [peer, trial] of trials) {
    const known = contests.find((contest) => contest.peer === peer);
    const contest = known ?? (await openContest(tx, { agent: agent.name, point, peer }));
    if (contest) await recordTrial(tx, contest, trial, leaf);
    const data = { state: trial.discount ?? "counted", decision: leaf.step };
    await tx.db.peerAction.updateMany({ where: { seq: trial.actionSeq }, data });
  }
}
