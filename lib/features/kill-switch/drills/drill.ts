import type { Db, Drill as DrillRow, Prisma } from "@/lib/base/db/types";
import { fromStored } from "@/lib/base/parse";
import { conflict, notFound } from "@/lib/base/problem";
import { anyOf } from "@/lib/ledger/kinds";
import type { Actor, Exact, NewEntry } from "@/lib/ledger/leaf";
import type { View } from "@/lib/ledger/memory";
import type { Tx } from "@/lib/ledger/transaction";
import type { Drill } from "./answers";
import type { Plan } from "./plan";
import { type Cause, type DrillState, OPEN_STATES } from "./vocabulary";

export const DRILL_RUNNER: Actor = "system:drills";

export const decodeDrill = ({ plan, state, cause, ...row }: DrillRow): Drill => ({
  ...row,
  ...fromStored<Plan>(plan),
  state: state as DrillState,
  cause: cause as Cause | null,
});

export async function drillById(db: Db, id: string): Promise<Drill> {
  const row = await db.drill.findUnique({ where: { id } });
  if (!row) throw notFound("drill", id);
  return decodeDrill(row);
}

export async function drillIn(db: Db, id: string, states: readonly DrillState[], verb: string): Promise<Drill> {
  const drill = await drillById(db, id);
  if (states.includes(drill.state)) return drill;
  throw conflict("wrong_drill_state", `This drill cannot be ${verb}: its state is ${drill.state}.`);
}

export async function loadOpenDrills(db: Db): Promise<Drill[]> {
  const rows = await db.drill.findMany({ where: { state: { in: [...OPEN_STATES] } }, orderBy: { dueAt: "asc" } });
  return rows.map(decodeDrill);
}

export const openDrillsView: View<Drill[]> = { changedBy: anyOf("drill.*"), load: loadOpenDrills };

interface Consequences {
  content?: object;
  change?: Prisma.DrillUpdateInput & { state?: DrillState; cause?: Cause };
}

/** The one way that a drill changes: with an entry in the ledger, which its report can find. */
export async function record<const Given extends NewEntry<"drill.*">>(
  tx: Tx,
  entry: Exact<Given>,
  { content, change }: Consequences = {},
) {
  const { id } = entry.facts;
  const { seq } = tx.append<Given>(entry, { content });
  await tx.db.drillEntry.create({ data: { drillId: id, seq } });
  if (change) await tx.db.drill.update({ where: { id }, data: change });
  return { id, seq };
}
