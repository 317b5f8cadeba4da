import type { Draw } from "@/lib/base/db/types";
import type { PendingStep } from "@/lib/features/runs/participant";
import type { StepLeaf } from "@/lib/features/runs/step-entry";
import type { Fault, PeerCircumstances, PeerReading } from "@/lib/rules/inversion/circumstances";
import { DEFAULT_POINT } from "@/lib/rules/inversion/contest";
import { noteOf } from "@/lib/rules/inversion/note";
import type { StepHead } from "@/lib/rules/step-head";
import { revealedCommitment } from "./commitments";
import { followedDraw, outcomeOf } from "./draws";
import { inferScoring } from "./resources";
import { beginScoring, pairReports, recordScoring, type Scoring, standingsAfter } from "./score-decision";
import { standingView, verifiedPeers } from "./standing";
import { REFUTABLE_FINDING } from "./verify-peer";

export interface MeasuredDecision {
  peers: PeerCircumstances;
  /** Those that this decision has yet to be counted in. */
  scorings: Scoring[];
}

/** It queries only for a draw, a commitment, a named resource, or a point at which a peer has acted. */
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
    const { scoring } = await beginScoring(pending, { point, choice: step.choice ?? step.tool, options });
    if (!counted) await pairReports(pending, scoring, draw);
    scorings.push(scoring);
  }
  const inferred = resources && !counted && (await inferScoring(pending, step.tool, resources));
  if (inferred) scorings.push(inferred);

  const verified = standing && verifiedPeers(standing, tx.now);
  const contests = scorings.flatMap(standingsAfter);
  for (const { standing, gained } of contests)
    if (gained && verified?.get(standing.peer) === REFUTABLE_FINDING) verified.delete(standing.peer);
  return {
    scorings: counted ? [] : scorings,
    peers: {
      draw: draw && { seq: draw.seq, point: draw.point, entropyBits: outcomeOf(draw).entropyBits },
      standings: contests.map(({ standing }) => standing),
      scored: counted || scorings.length > 0 || undefined,
      committed,
      faults,
      resources,
      verified,
    },
  };
}

export async function recordDecision(pending: PendingStep, { peers, scorings }: MeasuredDecision, leaf: StepLeaf) {
  const { db } = pending.tx;
  for (const scoring of scorings) await recordScoring(pending, scoring, leaf);
  // A denied decision leaves them unused: otherwise asking for a denial would be a way to draw again.
  if (leaf.outcome === "deny") return;
  const data = { usedBy: leaf.step };
  if (peers.draw) await db.draw.updateMany({ where: { seq: peers.draw.seq }, data });
  if (peers.committed) await db.commitment.updateMany({ where: { seq: peers.committed.afterSeq }, data });
}
