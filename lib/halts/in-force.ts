import type { Roster } from "@/lib/agents/roster";
import { fromStored } from "@/lib/common/parse";
import type { Db, Halt } from "@/lib/db/types";
import type { View } from "@/lib/ledger/memory";
import type { Scope } from "./scope";

export type HaltInForce = Pick<Halt, "id" | "seq" | "at" | "actor" | "reason" | "drillId"> & {
  scope: Scope;
  releasedAgents: string[];
};

export async function loadHaltsInForce(db: Db): Promise<HaltInForce[]> {
  const rows = await db.halt.findMany({ where: { releasedAt: null }, orderBy: { seq: "asc" } });
  return rows.map(({ id, seq, at, actor, reason, drillId, scope, releasedAgents }) => ({
    id,
    seq,
    at,
    actor,
    reason,
    drillId,
    scope: fromStored(scope),
    releasedAgents: fromStored(releasedAgents),
  }));
}

export const haltsView: View<HaltInForce[]> = {
  changedBy: (kind) => kind === "halt.started" || kind === "halt.released",
  load: loadHaltsInForce,
};

/** An agent, or one of its runs. */
export interface Member {
  agent: string;
  name?: string;
}

function inScope(scope: Scope, { agent, name }: Member, roster: Roster): boolean {
  switch (scope.kind) {
    case "fleet":
      return true;
    case "tag":
      return roster.get(agent)?.tags.includes(scope.tag) ?? false;
    case "agent":
      return scope.agent === agent;
    case "run":
      return scope.agent === agent && scope.run === name;
  }
}

/** `lineage` is a run and then its ancestors, or just an agent. A halt on any of them covers the first. */
export function covers(halt: HaltInForce, lineage: readonly [Member, ...Member[]], roster: Roster): boolean {
  const released = (member: Member) => halt.releasedAgents.includes(member.agent);
  return !released(lineage[0]) && lineage.some((member) => !released(member) && inScope(halt.scope, member, roster));
}

/** A real halt is named before a drill's, since an agent carries on after a drill. */
export function coveringHalt(
  halts: HaltInForce[],
  lineage: readonly [Member, ...Member[]],
  roster: Roster,
): HaltInForce | undefined {
  const covering = halts.filter((halt) => covers(halt, lineage, roster));
  return covering.find((halt) => halt.drillId === null) ?? covering[0];
}
