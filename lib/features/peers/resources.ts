// Preemption that nobody reports: where a policy names a tool's resource, other agents' acts with it are scored.
import { insertRows } from "@/lib/base/db/rows";
import { HOUR_MS } from "@/lib/base/time";
import type { PendingStep } from "@/lib/features/runs/participant";
import type { StepLeaf } from "@/lib/features/runs/step-entry";
import { resourcePoint } from "@/lib/rules/inversion/contest";
import { chanceOf } from "@/lib/rules/inversion/habit";
import type { InversionNote } from "@/lib/rules/inversion/note";
import { isTeammate } from "@/lib/rules/inversion/provenance";
import { toolPolicy } from "@/lib/rules/policy/tools";
import type { Trial } from "./contests";
import { beginScoring, type Scoring } from "./score-decision";

/** Of the agents that acted since the last decision, the latest. */
const MAX_PEERS_PER_DECISION = 8;
const MAX_LEAD_MS = HOUR_MS;

type Resources = NonNullable<InversionNote["resources"]>;

export function recordMoves({ tx }: PendingStep, { agent, tool = "", seq, at }: StepLeaf, resources: Resources) {
  const move = { agent, seq, at };
  const rows = resources.map(([argument, resource]) => ({ ...move, point: resourcePoint(tool, argument), resource }));
  return insertRows(tx.db, "ResourceMove", rows, { key: ["point", "agent"], replace: ["resource", "seq", "at"] });
}

/** Sets the agent's choice of resource against each other agent's latest act since its last one, hit or miss. */
export async function inferScoring(
  pending: PendingStep,
  tool: string,
  resources: Resources,
): Promise<Scoring | undefined> {
  const { tx, agent } = pending;
  const [argument, choice] = resources.find(([name]) => name === toolPolicy(agent.policy, tool)?.resource) ?? [];
  if (argument === undefined || choice === undefined) return undefined;
  const point = resourcePoint(tool, argument);
  const { scoring, latest } = await beginScoring(pending, { point, choice });
  const moves = await tx.db.resourceMove.findMany({
    where: { point, agent: { not: agent.name }, seq: { gt: latest?.seq ?? 0 }, at: { gt: tx.now - MAX_LEAD_MS } },
    orderBy: { seq: "desc" },
    take: MAX_PEERS_PER_DECISION,
  });
  for (const { agent: peer, resource, seq, at } of moves) {
    if (isTeammate(agent.policy, peer)) continue;
    const trial: Trial = {
      track: "inferred",
      choice,
      anticipates: resource,
      chance: chanceOf(scoring.habit, resource),
      actionSeq: seq,
      leadMs: tx.now - at,
      // Going where the agent has just been is following it.
      discount: resource === latest?.choice ? "reaction" : undefined,
    };
    scoring.trials.push([peer, trial]);
  }
  return scoring;
}
