import { readHead } from "@/lib/base/db/head";
import type { Db } from "@/lib/base/db/types";
import { anyOf } from "@/lib/ledger/kinds";
import type { Earlier, View } from "@/lib/ledger/memory";
import { ERASED_REASON } from "./erase-reasons";
import { type HaltInForce, Halts } from "./halts";
import { reachOf } from "./reach";
import { extentOf } from "./scope";
import { type HaltRow, haltsChangedAfter, haltsWithReason, unreleasedHalts } from "./store";

/** Without its child runs. */
export function haltOf(row: HaltRow): HaltInForce {
  const { id, seq, at, actor, reason, drillId, teamMayRelease, widenedSeq } = row;
  const conversationId = row.conversationId ?? row.runId ?? undefined;
  return {
    id,
    seq,
    at,
    actor,
    reason,
    drillId,
    teamMayRelease,
    ...extentOf(row),
    widenedSeq,
    conversationId,
    childRuns: [],
  };
}

async function withChildRuns(db: Db, row: HaltRow): Promise<HaltInForce> {
  const halt = haltOf(row);
  // Halts of single runs can pile up, and most have no children to look for.
  const standsAlone = halt.scope.kind === "run" && row.conversationId === null && row.childId === null;
  if (halt.scope.kind !== "fleet" && !standsAlone) halt.childRuns = (await reachOf(db, halt)).childRuns;
  return halt;
}

async function loadHalts(db: Db, earlier?: Earlier<Halts>): Promise<Halts> {
  // First, so that whatever is committed meanwhile is read again next time.
  const { size } = await readHead(db);
  const byId = new Map(earlier?.value.byId);
  const mayBeAmended = earlier?.kinds.some(anyOf("halt.released", "agent.*")) ?? false;
  const rows = earlier ? await haltsChangedAfter(db, earlier.value.upTo, mayBeAmended) : await unreleasedHalts(db);
  for (const row of rows) {
    if (row.releasedAt === null) byId.set(row.id, await withChildRuns(db, row));
    else byId.delete(row.id);
  }
  for (const id of earlier?.kinds.some(anyOf("content.*")) ? await haltsWithReason(db, ERASED_REASON) : []) {
    const halt = byId.get(id);
    if (halt && halt.reason !== ERASED_REASON) byId.set(id, { ...halt, reason: ERASED_REASON });
  }
  return new Halts(byId, size);
}

export const haltsView: View<Halts> = {
  // A tag can bring an agent under a halt, and an erasure can take a halt's reason.
  changedBy: anyOf("halt.started", "halt.released", "agent.*", "content.*"),
  load: loadHalts,
};
