import type { Db, Halt } from "@/lib/base/db/types";
import { anyOf } from "@/lib/ledger/kinds";
import type { View } from "@/lib/ledger/memory";
import { covers, type Extent, type Member } from "@/lib/rules/scope";
import { reachOf } from "./reach";
import { extentOf } from "./scope";
import { type ChildRun, haltsOfRunsWithKin } from "./store";

export type HaltInForce = Pick<Halt, "id" | "seq" | "at" | "actor" | "reason" | "drillId"> &
  Extent & {
    widenedSeq?: number | null;
    /** The runs under it that belong to agents which it does not halt as a whole. */
    childRuns?: ChildRun[];
  };

export async function loadHaltsInForce(db: Db): Promise<HaltInForce[]> {
  const rows = await db.halt.findMany({ where: { releasedAt: null }, orderBy: { seq: "asc" } });
  if (rows.length === 0) return [];
  // Halts of single runs can pile up, and most have no children to look for.
  const withKin = new Map((await haltsOfRunsWithKin(db)).map(({ id, conversationId }) => [id, conversationId]));
  const halts: HaltInForce[] = [];
  for (const { id, seq, at, actor, reason, drillId, widenedSeq, ...row } of rows) {
    const extent = extentOf(row);
    const { scope } = extent;
    const standsAlone = scope.kind === "run" && !withKin.has(id);
    const conversationId = withKin.get(id) ?? row.runId ?? undefined;
    const childRuns = scope.kind === "fleet" || standsAlone ? [] : (await reachOf(db, extent)).childRuns;
    halts.push({ id, seq, at, actor, reason, drillId, ...extent, widenedSeq, conversationId, childRuns });
  }
  return halts;
}

export const haltsView: View<HaltInForce[]> = {
  // A tag can bring an agent under a halt, and an erasure can take a halt's reason.
  changedBy: anyOf("halt.started", "halt.released", "agent.*", "content.*"),
  load: loadHaltsInForce,
};

/** A real halt is named before a drill's, since an agent carries on after a drill. */
export function coveringHalt(halts: HaltInForce[], lineage: readonly [Member, ...Member[]]): HaltInForce | undefined {
  const covering = halts.filter((halt) => covers(halt, lineage));
  return covering.find((halt) => halt.drillId === null) ?? covering[0];
}

/** What a halt stops of one agent: all of it, the runs named, or nothing. */
export function partCovered(halt: HaltInForce, agent: string): "all" | string[] | undefined {
  if (covers(halt, [{ agent }])) return "all";
  if (halt.releasedAgents.includes(agent)) return undefined;
  const { scope, childRuns = [] } = halt;
  const runs = childRuns.filter((run) => run.agent === agent).map(({ name }) => name);
  if (scope.kind === "run" && scope.agent === agent) runs.unshift(scope.run);
  return runs.length > 0 ? runs : undefined;
}
