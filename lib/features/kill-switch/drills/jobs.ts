import type { Db } from "@/lib/base/db/types";
import { SECOND_MS } from "@/lib/base/time";
import type { Core, Job, Service } from "@/lib/features/core";
import type { Halts } from "@/lib/features/kill-switch/halts/halts";
import { haltsView } from "@/lib/features/kill-switch/halts/in-force";
import { receiptOf } from "@/lib/features/kill-switch/halts/receipt";
import type { Tx } from "@/lib/ledger/transaction";
import type { Drill } from "./answers";
import { comeDue, remind } from "./come-due";
import { drillById, openDrillsView } from "./drill";
import { endDrill } from "./end-drill";
import { isIncidentUnderWay } from "./obstacles";
import { watchProof } from "./proven";
import { verdictOn } from "./verdict";

const ADVANCE_EVERY_MS = 100;
const REST_PER_WORK = 10;
const MAX_REST_MS = SECOND_MS;

/** A receipt of thousands is dear to read, and reading it ten times a second would slow the stops that it times. */
const pace: Service<{ restUntilMs: number }> = { create: () => ({ restUntilMs: 0 }) };

const awaitsStops = ({ startedAt, deadlineMs }: Drill, now: number): boolean =>
  startedAt !== null && now < startedAt + deadlineMs;

type Move = (tx: Tx) => Promise<unknown>;

/** What an open drill needs now, if anything. */
async function nextMove(db: Db, drill: Drill, halts: Halts, now: number): Promise<Move | undefined> {
  const { state, dueAt, remindAt, pagedAt, haltId } = drill;
  if (state === "scheduled") {
    if (now >= dueAt) return (tx) => comeDue(tx, drill);
    if (remindAt !== null && now >= remindAt) return (tx) => remind(tx, drill);
  }
  if (state === "paging" && pagedAt !== null) {
    if (now > pagedAt + drill.respondWithinMs)
      return (tx) => endDrill(tx, drill, { state: "failed", cause: "page_unanswered", tested: [] });
    if (isIncidentUnderWay(halts, now))
      return (tx) => endDrill(tx, drill, { state: "inconclusive", cause: "real_halt", tested: [] });
  }
  if (state === "running" && haltId !== null) {
    const receipt = await receiptOf(db, haltId, now);
    const verdict = verdictOn(receipt, drill.deadlineMs, now);
    if (verdict) return (tx) => endDrill(tx, drill, verdict, { receipt });
  }
  return undefined;
}

/** It looks once without the lock, and again under it, where no other core can make the same move. */
async function advance(core: Core, drill: Drill): Promise<void> {
  if (!(await nextMove(core.db, drill, await core.writer.view(haltsView), core.now()))) return;
  const operation = async (tx: Tx) => {
    const move = await nextMove(tx.db, await drillById(tx.db, drill.id), await tx.view(haltsView), tx.now);
    await move?.(tx);
  };
  await core.writer.write(operation, { urgent: true });
}

/** One drill's fault must not keep another's halt in force. */
async function advanceAll(core: Core, wanted: (drill: Drill) => boolean): Promise<void> {
  const errors: unknown[] = [];
  for (const drill of (await core.writer.view(openDrillsView)).filter(wanted))
    await advance(core, drill).catch((error) => errors.push(error));
  if (errors.length > 0) throw errors[0];
}

const runDrills: Job = {
  name: "drills",
  whenFailing: "A drill cannot start or end, so its halt may stay in force",
  screen: "/drills",
  everyMs: ADVANCE_EVERY_MS,
  // A drill whose deadline passed while no core ran is released before any agent can meet it. If that
  // fails the core must still start, and `run` reports the fault.
  start: (core) => advanceAll(core, ({ state }) => state === "running").catch(() => {}),
  async run(core) {
    const [own, beganMs] = [core.service(pace), performance.now()];
    if (beganMs < own.restUntilMs) return advanceAll(core, (drill) => !awaitsStops(drill, core.now()));
    await advanceAll(core, () => true);
    own.restUntilMs = beganMs + Math.min(REST_PER_WORK * (performance.now() - beganMs), MAX_REST_MS);
  },
};

export const drillJobs: Job[] = [runDrills, watchProof];
