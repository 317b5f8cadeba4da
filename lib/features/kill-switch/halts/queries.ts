import { z } from "zod";
import type { Db } from "@/lib/base/db/types";
import { PAGE_SIZE, pageOf, positionField } from "@/lib/base/paging";
import { fromStored } from "@/lib/base/parse";
import { idOf } from "@/lib/features/kill-switch/instances/identity";
import { readyAmong } from "@/lib/features/kill-switch/instances/store";
import { listFindings } from "@/lib/features/runs/queries";
import { nameField } from "@/lib/rules/fields";
import { agentsNamed, type Extent, type Scope } from "@/lib/rules/scope";
import { INSTANCE_STATES, type ReceiptInstance } from "./answers";
import { receiptOf, stragglersOf } from "./receipt";
import { groupHaltedRuns } from "./store";
import { timelineOf } from "./timeline";

/** A screen shows this many rows of each of a receipt's lists. The API gives them all. */
export const MAX_SHOWN_ROWS = 200;

const MAX_FINDINGS_BEFORE = 5;

export const haltFilterSchema = z.object({
  state: z.enum(["in-force", "released"]).optional(),
  kind: z.enum(["real", "drill"]).optional(),
  before: positionField.optional(),
});
type HaltFilter = z.infer<typeof haltFilterSchema>;

export async function listHalts(db: Db, { state, kind, before }: HaltFilter) {
  const halts = await db.halt.findMany({
    where: {
      seq: { lt: before },
      releasedAt: state && (state === "released" ? { not: null } : null),
      drillId: kind && (kind === "drill" ? { not: null } : null),
    },
    select: { id: true, seq: true, at: true, actor: true, reason: true, scope: true, drillId: true, releasedAt: true },
    orderBy: { seq: "desc" },
    take: PAGE_SIZE + 1,
  });
  return pageOf(
    halts.map((halt) => ({ ...halt, scope: fromStored<Scope>(halt.scope) })),
    ({ seq }) => seq,
  );
}

export type HaltsScreenData = Awaited<ReturnType<typeof loadHaltsScreen>>;

export async function loadHaltsScreen(db: Db, filter: HaltFilter) {
  return { halts: await listHalts(db, filter), haltedRuns: await groupHaltedRuns(db) };
}

export const receiptFilterSchema = z.object({
  id: nameField,
  state: z.enum(INSTANCE_STATES).optional(),
  agent: nameField.optional(),
});

const isSettled = ({ confirmed, state }: ReceiptInstance): boolean => confirmed || state === "resumed";

const slowestFirst = (a: ReceiptInstance, b: ReceiptInstance): number =>
  Number(isSettled(a)) - Number(isSettled(b)) || (b.stoppedAfterMs ?? 0) - (a.stoppedAfterMs ?? 0);

/** The latest findings in a halt's scope before it began: where to start looking for its cause. */
async function findingsBefore(db: Db, halt: Extent & { seq: number }) {
  const { rows } = await listFindings(db, { before: halt.seq, within: await findingsWithin(db, halt) });
  return rows.slice(0, MAX_FINDINGS_BEFORE);
}

async function findingsWithin(db: Db, halt: Extent) {
  const [{ scope }, agents] = [halt, agentsNamed(halt)];
  if (scope.kind !== "run") return agents ? { agent: { in: agents } } : {};
  const run = await db.run.findFirst({ where: { agent: scope.agent, name: scope.run }, select: { id: true } });
  return run ? { runId: run.id } : { agent: { in: [] } };
}

export type ReceiptScreenData = NonNullable<Awaited<ReturnType<typeof loadReceiptScreen>>>;

export async function loadReceiptScreen(
  db: Db,
  { id, state, agent }: z.infer<typeof receiptFilterSchema>,
  { now }: { now: number },
) {
  if ((await db.halt.count({ where: { id } })) === 0) return null;
  const receipt = await receiptOf(db, id, now);
  const ofAgent = <Row extends { agent: string }>(rows: Row[]) => rows.filter((row) => !agent || row.agent === agent);
  const matching = ofAgent(receipt.instances).filter((instance) => !state || instance.state === state);
  const unsettledFirst = ofAgent(receipt.openPermits).toSorted((a, b) => Number(b.open) - Number(a.open));
  const findings = receipt.drillId ? [] : await findingsBefore(db, receipt);
  const instances = matching.toSorted(slowestFirst).slice(0, MAX_SHOWN_ROWS);
  const awaited = instances.filter((row) => !isSettled(row)).map((row) => idOf(row.agent, row.instance));
  return {
    ...receipt,
    timeline: await timelineOf(db, receipt, findings),
    waiting: stragglersOf(receipt).length,
    /** With those that retired, whom nobody waits for any more. */
    unconfirmed: new Set([...stragglersOf(receipt), ...receipt.retired]).size,
    slowestMs: receipt.instances.reduce((slowest, { stoppedAfterMs = 0 }) => Math.max(slowest, stoppedAfterMs), 0),
    matching: matching.length,
    instances,
    /** Of those not known to have stopped, the ids of those that still answer probes. */
    alive: await readyAmong(db, awaited, now),
    retired: ofAgent(receipt.retired).slice(0, MAX_SHOWN_ROWS),
    findingsBefore: findings,
    permitCount: receipt.openPermits.length,
    stillOpen: receipt.openPermits.filter(({ open }) => open).length,
    openPermits: unsettledFirst.slice(0, MAX_SHOWN_ROWS),
    lateActs: ofAgent(receipt.lateActs).slice(0, MAX_SHOWN_ROWS),
  };
}
