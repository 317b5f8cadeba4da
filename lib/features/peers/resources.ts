// Preemption that nobody reports: where a policy names a tool's resource, other agents' acts with it are scored.
import { createHmac } from "node:crypto";
import { insertRows } from "@/lib/base/db/rows";
import { type Json, ownField, textOf } from "@/lib/base/json";
import { HOUR_MS } from "@/lib/base/time";
import type { RegisteredAgent, Roster } from "@/lib/features/fleet/agents/roster";
import type { PendingStep } from "@/lib/features/runs/participant";
import type { StepLeaf } from "@/lib/features/runs/step-entry";
import type { Keys } from "@/lib/ledger/keyring";
import type { Store } from "@/lib/ledger/store";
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
const RESOURCE_DIGEST_LENGTH = 12;

type Resources = NonNullable<InversionNote["resources"]>;

const watchersByRoster = new WeakMap<Roster, RegisteredAgent[]>();

function watchersIn(roster: Roster): RegisteredAgent[] {
  const namesResource = ({ policy }: RegisteredAgent) =>
    Object.values(policy.tools ?? {}).some((tool) => tool.resource);
  const watchers = watchersByRoster.get(roster) ?? [...roster.values()].filter(namesResource);
  watchersByRoster.set(roster, watchers);
  return watchers;
}

export const resourceIn = (args: Json | undefined, argument: string) => argument.split(".").reduce(ownField, args);

/** Values are content, so only digests are kept. */
export const resourceDigest = (keys: Keys, value: Json): string =>
  `#${createHmac("sha256", keys.keyFor("resource")).update(textOf(value)).digest("hex").slice(0, RESOURCE_DIGEST_LENGTH)}`;

/** What a call competes for, by every argument that some agent's policy names. */
export function resourcesOf(store: Store, roster: Roster, tool: string, args: Json | undefined): Resources | undefined {
  const watchers = watchersIn(roster);
  if (watchers.length === 0) return undefined;
  const resources: Resources = [];
  for (const argument of new Set(watchers.map(({ policy }) => toolPolicy(policy, tool)?.resource))) {
    const value = argument === undefined ? undefined : resourceIn(args, argument);
    if (argument === undefined || value === undefined) continue;
    resources.push([argument, resourceDigest(store, value)]);
  }
  return resources.length > 0 ? resources : undefined;
}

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
