// Which entries a halt's receipt and a drill's report rest on.

import { readHead } from "@/lib/base/db/head";
import type { Db } from "@/lib/base/db/types";
import { notFound } from "@/lib/base/problem";
import { tripsOfHalt } from "@/lib/features/kill-switch/halts/trips";
import { idOf } from "@/lib/features/kill-switch/instances/identity";
import { notableLeavesBetween } from "@/lib/ledger/entry-store";
import { isKind } from "@/lib/ledger/leaf";

export async function entriesOfHalt(db: Db, id: string): Promise<number[]> {
  const halt = await db.halt.findUnique({ where: { id } });
  if (!halt) throw notFound("halt", id);
  const upTo = halt.releasedSeq ?? (await readHead(db)).size;
  const during = await notableLeavesBetween(db, halt.seq - 1, upTo, ["halt.*", "instance.*"]);
  const lines = await db.receiptLine.findMany({
    where: { haltId: id, retiredAt: { not: null } },
    select: { instanceId: true },
  });
  const retired = new Set(lines.map(({ instanceId }) => instanceId));
  const own = during.filter((leaf) => {
    if (leaf.kind === "instance.retired") return retired.has(idOf(leaf.agent ?? "", leaf.instance));
    if (isKind(leaf, "halt.*")) return leaf.facts.id === id;
    return isKind(leaf, "instance.stopping", "instance.stopped", "instance.blocked") && leaf.facts.halt === id;
  });
  const of = { where: { haltId: id }, select: { seq: true } };
  const trips = (await tripsOfHalt(db, id)).flatMap((trip) => [trip, ...trip.runs]);
  return [...own, ...trips, ...(await db.receiptPermit.findMany(of)), ...(await db.lateAct.findMany(of))].map(
    ({ seq }) => seq,
  );
}

export async function entriesOfDrill(db: Db, id: string): Promise<number[]> {
  const drill = await db.drill.findUnique({ where: { id } });
  if (!drill) throw notFound("drill", id);
  const own = await db.drillEntry.findMany({ where: { drillId: id } });
  return [...own.map(({ seq }) => seq), ...(drill.haltId ? await entriesOfHalt(db, drill.haltId) : [])];
}

export async function entryAlone(db: Db, seq: number): Promise<number[]> {
  if ((await db.entry.count({ where: { seq } })) === 0) throw notFound("entry", String(seq));
  return [seq];
}
