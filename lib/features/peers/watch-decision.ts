import type { Draw } from "@/lib/base/db/types";
import type { PendingStep } from "@/lib/features/runs/participant";
import type { StepLeaf } from "@/lib/features/runs/step-entry";
import type { Fault, PeerCircumstances, PeerReading } from "@/lib/rules/inversion/circumstances";
import { DEFAULT_POINT } from "@/lib/rules/inversion/contest";
import { exposure } from "@/lib/rules/inversion/exposure";
import { noteOf } from "@/lib/rules/inversion/note";
import { isTeammate } from "@/lib/rules/inversion/provenance";
import type { StepHead } from "@/lib/rules/step-head";
import { revealedCommitment } from "./commitments";
import { followedDraw, outcomeOf } from "./draws";
import { type Race, racesLost, recordRaces } from "./resources";
import {
  beginScoring,
  pairReports,
  recordScoring,
  type Scoring,
  standingAfter,
  standingsAfter,
} from "./score-decision";
import { standingView, verifiedPeers } from "./standing";
import { REFUTABLE_FINDING } from "./verify-peer";

export interface MeasuredDecision {
  peers: PeerCircumstances;
  /** Those that this decision has yet to be counted in. */
  scorings: Scoring[];
  races: Race[] | undefined;
}

/** It queries only for a draw, a commitment, a resource that another agent was first to, or a point at which a peer has acted. */
export async function measureDecision(
  pending: PendingStep,
  step: StepHead<"decide">,
  { resources, committed: digest }: PeerReading,
): Promise<MeasuredDecision> {
  const { tx, agent, history } = pending;
  const faults: Fault[] = [];
  const unlessFault = <Value extends object>(value: Value | Fault): Value | undefined => {
    if (!("code" in value)) return value;
    faults.push(value);
    return undefined;
  };
  const draw = step.draw ? unlessFault<Draw>(await followedDraw(tx, agent.name, step, step.draw)) : undefined;
  const committed =
    step.commitment && unlessFault(await revealedCommitment(tx.db, agent.name, step, step.commitment.id, digest));
  const standing = (await tx.view(standingView)).get(agent.name);

  const earlier = history.step(step.id);
  const counted = earlier !== undefined && noteOf(earlier).scored;
  const point = step.point ?? draw?.point ?? DEFAULT_POINT;
  const scorings: Scoring[] = [];
  if (standing?.points.has(point)) {
    const options = step.options?.length ?? (draw && outcomeOf(draw).options.length);
    const scoring = await beginScoring(pending, { point, choice: step.choice ?? step.tool, options });
    if (!counted) await pairReports(pending, scoring, draw);
    scorings.push(scoring);
  }
  const readAt = resources && history.recall(exposure).readAt;
  const thoughtMs = readAt === undefined ? undefined : tx.now - readAt;
  const isJudgedFirst = earlier === undefined || noteOf(earlier).resources === undefined;
  const races = resources && isJudgedFirst ? await racesLost(pending, step.tool, { resources, thoughtMs }) : undefined;

  const verified = standing && verifiedPeers(standing, tx.now);
  const contests = scorings.flatMap(standingsAfter);
  for (const { contest, trial } of races ?? [])
    if (contest && !isTeammate(agent.policy, contest.peer)) contests.push(standingAfter(contest, trial));
  for (const { standing, gained } of contests)
    if (gained && verified?.get(standing.peer) === REFUTABLE_FINDING) verified.delete(standing.peer);
  return {
    scorings: counted ? [] : scorings,
    races,
    peers: {
      draw: draw && { seq: draw.seq, point: draw.point, entropyBits: outcomeOf(draw).entropyBits },
      standings: contests.map(({ standing }) => standing),
      scored: counted || scorings.length > 0 || undefined,
      committed,
      faults,
      resources,
      thoughtMs,
      verified,
    },
  };
}

export async function recordDecision(
  pending: PendingStep,
  { peers, scorings, races }: MeasuredDecision,
  leaf: StepLeaf,
) {
  const { db } = pending.tx;
  for (const scoring of scorings) await recordScoring(pending, scoring, leaf);
  if (races) await recordRaces(pending, races, leaf, { resources: peers.resources, thoughtMs: peers.thoughtMs });
  // A denied decision leaves them unused: otherwise asking for a denial would be a way to draw again.
  if (leaf.outcome === "deny") return;
  const data = { usedBy: leaf.step };
  if (peers.draw) await db.draw.updateMany({ where: { seq: peers.draw.seq }, data });
  if (peers.committed) await db.commitment.updateMany({ where: { seq: peers.committed.afterSeq }, data });
}
