// Opening a contest, scoring an action in it, and dismissing its evidence.

import type { Contest, Db, Draw } from "@/lib/base/db/types";
import { fromStored } from "@/lib/base/parse";
import { notFound } from "@/lib/base/problem";
import type { NewAlert } from "@/lib/features/alerts/alert";
import { raiseAlert, resolveAlert } from "@/lib/features/alerts/raise";
import type { Discount, PreemptionFacts } from "@/lib/ledger/facts";
import type { Actor, NewEntry } from "@/lib/ledger/leaf";
import type { Store } from "@/lib/ledger/store";
import type { Tx } from "@/lib/ledger/transaction";
import { TRACKS } from "@/lib/rules/answers";
import { addTrial, indicatorsOf, oddsOf } from "@/lib/rules/inversion/betting-test";
import { noTracks, type Track, type Tracks } from "@/lib/rules/inversion/contest";
import { RANDOMIZED_BITS } from "@/lib/rules/inversion/draw";
import { INDICATORS_TO_CONFIRM } from "@/lib/rules/inversion/guard";
import { chanceOf, type Habit } from "@/lib/rules/inversion/habit";
import type { GuardReading } from "@/lib/rules/inversion/reading";
import { spelledAs } from "@/lib/rules/inversion/spellings";
import { outcomeOf } from "./draws";
import { MEASURER, type ReceiptContent } from "./facts";
import { isVerified, reopenVerification } from "./verify-peer";

export const MAX_CONTESTS_PER_AGENT = 1000;

export type ContestKey = Pick<Contest, "agent" | "point" | "peer">;

type Preemption = NonNullable<GuardReading["preemption"]>;

export const tracksOf = (contest: Contest | undefined): Tracks => (contest ? fromStored(contest.tracks) : noTracks());

const alertKey = (id: number): string => `contest:${id}`;

export async function findContest(db: Db, id: number): Promise<Contest> {
  const contest = await db.contest.findUnique({ where: { id } });
  if (!contest) throw notFound("contest", String(id));
  return contest;
}

export const contestOf = async (db: Db, key: ContestKey): Promise<Contest | undefined> =>
  (await db.contest.findUnique({ where: { agent_point_peer: key } })) ?? undefined;

/** Nothing, once the agent has as many as it may. */
export async function openContest(tx: Tx, key: ContestKey): Promise<Contest | undefined> {
  const { agent, peer, point } = key;
  if ((await tx.db.contest.count({ where: { agent } })) >= MAX_CONTESTS_PER_AGENT) return undefined;
  const { seq: id } = tx.append({ kind: "contest.opened", actor: MEASURER, agent, facts: { peer, point } });
  const fresh = { tracks: JSON.stringify(noTracks()), indicators: 0, lastAt: tx.now, unsigned: 0 };
  return tx.db.contest.create({ data: { id, ...key, ...fresh } });
}

/** A peer's action set against a decision. */
export interface Trial extends ReceiptContent {
  track: Track;
  matched: boolean;
  chance: number;
  actionSeq: number;
  leadMs: number;
  discount?: Discount;
  /** The report is another run's, so the receipt does not repeat what erasing that run must take. */
  borrowed?: boolean;
}

/** A draw of too little entropy leaves the agent as predictable as its habits, so those give the odds. */
export function oddsAt(
  reported: string,
  { choice, habit, options, draw }: { choice: string; habit: Habit; options?: number; draw?: Draw },
): Pick<Trial, "choice" | "anticipates" | "matched" | "track" | "chance"> {
  const drawn = draw && outcomeOf(draw);
  const known = [...(drawn?.options ?? []), ...habit.options].map((option) => option.choice);
  const anticipates = spelledAs([...known, choice], reported);
  const guess = { choice, anticipates, matched: choice === anticipates };
  if (!drawn || drawn.entropyBits < RANDOMIZED_BITS)
    return { ...guess, track: "chosen", chance: chanceOf(habit, anticipates, options) };
  const index = drawn.options.findIndex((option) => option.choice === anticipates);
  return { ...guess, track: "drawn", chance: drawn.probabilities[index] ?? 0 };
}

export function tracksAfter(contest: Contest | undefined, trial: Trial | undefined): Tracks {
  const tracks = tracksOf(contest);
  if (trial && !trial.discount) addTrial(tracks[trial.track], trial.matched, trial.chance);
  return tracks;
}

function alertOf({ id, agent, peer, point }: Contest, leaked: boolean): NewAlert {
  const what = leaked ? `beats the odds of ${agent}'s draws` : `anticipates ${agent}'s choices`;
  return {
    key: alertKey(id),
    kind: "preemption_confirmed",
    severity: "critical",
    summary: `Preemption confirmed: ${peer} ${what} at ${point}.`,
    path: `/peers/contests/${id}`,
    agents: [agent],
  };
}

/** Evidence that gathered under a verification raised no alert, so its first use after that ends does. */
export async function alertIfUntold(tx: Tx, agent: string, { peer, point, leaked }: Preemption): Promise<void> {
  const contest = await contestOf(tx.db, { agent, point, peer });
  if (contest && (await tx.db.alert.count({ where: { key: alertKey(contest.id), resolvedAt: null } })) === 0)
    await raiseAlert(tx, alertOf(contest, leaked));
}

/** Each further tenfold is on the record. It raises no alert against a peer whose verification outlasts it. */
async function recordIndicator(tx: Tx, contest: Contest, track: Track, indicators: number, receiptSeq: number) {
  const { id, agent, peer, point } = contest;
  const facts = { contest: id, peer, point, track, indicators, receiptSeq };
  tx.append({ kind: "contest.indicated", actor: MEASURER, agent, facts });
  await reopenVerification(tx, contest, receiptSeq);
  if (indicators < INDICATORS_TO_CONFIRM || track === "inferred" || (await isVerified(tx, contest))) return;
  await raiseAlert(tx, alertOf(contest, track === "drawn"));
}

/** Appends the preemption receipt, and moves the contest's evidence along with it. */
export async function recordTrial(
  tx: Tx,
  contest: Contest,
  trial: Trial,
  { seq: decisionSeq, run, runId, step }: Pick<NewEntry, "run" | "runId" | "step"> & { seq: number },
): Promise<PreemptionFacts> {
  const { id, agent, peer, point } = contest;
  const { choice, anticipates, borrowed, ...scored } = trial;
  const tracks = tracksAfter(contest, trial);
  const indicators = indicatorsOf(tracks[trial.track]);
  const evidence = Math.log10(oddsOf(tracks[trial.track]));
  const facts: PreemptionFacts = { contest: id, peer, point, decisionSeq, ...scored, evidence, indicators };
  const { seq } = tx.append(
    { kind: "preemption.scored", actor: MEASURER, agent, run, runId, step, facts },
    { content: { choice, anticipates: borrowed ? undefined : anticipates } },
  );
  await tx.db.preemptionReceipt.createMany({ data: { contestId: id, seq } });
  await tx.db.contest.updateMany({
    where: { id },
    data: {
      tracks: JSON.stringify(tracks),
      indicators: Math.max(...TRACKS.map((track) => indicatorsOf(tracks[track]))),
      lastAt: tx.now,
      unsigned: contest.unsigned + 1,
    },
  });
  if (indicators > indicatorsOf(tracksOf(contest)[trial.track]))
    await recordIndicator(tx, contest, trial.track, indicators, seq);
  return facts;
}

export function dismissContest(store: Store, actor: Actor, id: number, reason: string) {
  return store.writer.write(async (tx) => {
    const { agent, peer, point, indicators, dismissedSeq } = await findContest(tx.db, id);
    const facts = { contest: id, peer, point, indicators, earlierDismissalSeq: dismissedSeq ?? undefined };
    const { seq } = tx.append({ kind: "contest.dismissed", actor, agent, facts }, { content: { reason } });
    const data = { tracks: JSON.stringify(noTracks()), indicators: 0, dismissedSeq: seq };
    await tx.db.contest.update({ where: { id }, data });
    await resolveAlert(tx, alertKey(id));
    return { seq };
  });
}
