import { insertRows } from "@/lib/base/db/rows";
import type { Ancestry } from "@/lib/base/db/types";
import type { Core } from "@/lib/features/core";
import { noteRefusal, noteTraces } from "@/lib/features/kill-switch/halts/acknowledge-halt";
import type { HaltInForce } from "@/lib/features/kill-switch/halts/halts";
import { haltsView } from "@/lib/features/kill-switch/halts/in-force";
import { saveLateAct } from "@/lib/features/kill-switch/halts/receipt-lines";
import { membersOf } from "@/lib/features/kill-switch/halts/stoppage";
import { runsUnder } from "@/lib/features/kill-switch/halts/store";
import { idOf } from "@/lib/features/kill-switch/instances/identity";
import { markSeen, markTakeover } from "@/lib/features/kill-switch/instances/presence";
import type { Participant, Participation, PendingStep, RecordedStep } from "@/lib/features/runs/participant";
import { movePermit } from "@/lib/features/runs/permits";
import type { Batch } from "@/lib/ledger/memory";
import type { Store } from "@/lib/ledger/store";
import { toolPolicy } from "@/lib/rules/policy/tools";
import { allows } from "@/lib/rules/vocabulary";
import { signalHub } from "./signal-hub";

const newAncestries: Batch<Ancestry[]> = {
  create: () => [],
  flush: (db, rows) => insertRows(db, "Ancestry", rows, { key: ["ancestorId", "runId"], replace: [] }),
};

/** A run that gains a parent brings the runs under it along. */
async function noteAncestors({ tx, lineage: [run, ...ancestors] }: PendingStep): Promise<void> {
  const under = run.hasNewParent ? await runsUnder(tx.db, "ancestorId", [run.row.id]) : [];
  run.hasNewParent = false;
  for (const { id: runId, agent } of [run.row, ...under])
    for (const { row } of ancestors)
      tx.batch(newAncestries).push({ ancestorId: row.id, runId, otherAgent: row.agent === agent ? null : row.agent });
}

const haltsOver = async ({ tx, agent, step, lineage }: PendingStep): Promise<HaltInForce[]> =>
  (await tx.view(haltsView)).over(membersOf(agent.name, step.run, lineage));

/** Resuming a parent's agent frees its child runs. The receipt still waits for the acts of their listed permits. */
async function isAwaited({ tx, agent }: PendingStep, halt: HaltInForce, runId: number, step: string | null) {
  if (step === null || halt.releasedAgents.includes(agent.name)) return false;
  return (await tx.db.receiptPermit.count({ where: { haltId: halt.id, runId, step } })) > 0;
}

async function noteLateAct(pending: PendingStep, { leaf }: RecordedStep): Promise<void> {
  const { seq, at, agent, instance, run, runId, tool = null, facts } = leaf;
  const act = { seq, at, instanceId: idOf(agent, instance), run, runId, tool, decision: facts?.decision ?? null };
  const halts = await haltsOver(pending);
  for (const halt of (await pending.tx.view(haltsView)).loosened)
    if (!halts.some(({ id }) => id === halt.id) && (await isAwaited(pending, halt, runId, act.decision)))
      halts.push(halt);
  for (const { id } of halts) saveLateAct(pending.tx, { haltId: id, ...act, ok: facts?.ok ? 1 : 0 });
}

/** Halts stack, and each has a receipt of its own. */
async function noteRefusals(pending: PendingStep): Promise<void> {
  for (const halt of await haltsOver(pending))
    await noteRefusal(pending.tx, halt, pending.agent.name, pending.step.instance);
}

/** Whoever sends a decision again gets its permit, and is then the one to wait for, even if the first has retired. */
function takeOverPermit({ tx, step, agent, history }: PendingStep): void {
  const permit = history.openPermit(step.id);
  if (!permit) return;
  movePermit(tx, permit.seq, step.instance);
  markTakeover(tx, idOf(agent.name, step.instance), permit.seq);
}

const participationOn = (store: Store | Core): Participation => ({
  async recorded(pending, recorded) {
    const { tx, step, agent, lineage, stoppage, traced } = pending;
    const isNewChild = lineage.length > 1 && recorded.leaf.seq === recorded.leaf.runId;
    if (isNewChild || lineage[0].hasNewParent) await noteAncestors(pending);
    if (traced) for (const halt of await haltsOver(pending)) await noteTraces(tx, halt, agent.name);
    if (step.stage === "act" && (stoppage?.halt || traced || lineage.length > 1)) await noteLateAct(pending, recorded);
  },
  async answering(pending, { outcome, spent }, isRepeat) {
    const { tx, step, agent, stoppage } = pending;
    markSeen(tx, agent.name, step.instance);
    if (isRepeat && allows(outcome) && !spent) takeOverPermit(pending);
    if (stoppage?.halt) {
      await noteRefusals(pending);
      if ("service" in store) store.service(signalHub).keepListing(stoppage.halt.id, idOf(agent.name, step.instance));
    }
    const mustFinish = step.stage === "decide" && toolPolicy(agent.policy, step.tool)?.interruptible === false;
    return mustFinish ? { interruptible: false } : undefined;
  },
});

export const trackInstance: Participant = (_step, _agent, store) => participationOn(store);
