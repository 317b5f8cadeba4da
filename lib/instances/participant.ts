import { insertRows } from "@/lib/db/sql";
import type { Ancestry } from "@/lib/db/types";
import { noteRefusal } from "@/lib/halts/acknowledge-halt";
import { covers, type HaltInForce, haltsView } from "@/lib/halts/in-force";
import { saveLateAct } from "@/lib/halts/receipt-lines";
import type { Batch } from "@/lib/ledger/memory";
import { toolPolicy } from "@/lib/rules/policy/tools";
import type { Participant, Participation, PendingStep, RecordedStep } from "@/lib/runs/participant";
import { idOf } from "./identity";
import { markSeen } from "./presence";

const newAncestries: Batch<Ancestry[]> = { create: () => [], flush: (db, rows) => insertRows(db, "Ancestry", rows) };

function noteAncestors({ tx, lineage: [{ row }, ...ancestors] }: PendingStep): void {
  for (const { row: ancestor } of ancestors) {
    const otherAgent = ancestor.agent === row.agent ? null : ancestor.agent;
    tx.batch(newAncestries).push({ ancestorId: ancestor.id, runId: row.id, otherAgent });
  }
}

/** Halts stack, and each has a receipt of its own. */
async function haltsOver({ tx, roster, lineage: [run, ...ancestors] }: PendingStep): Promise<HaltInForce[]> {
  return (await tx.view(haltsView)).filter((halt) =>
    covers(halt, [run.row, ...ancestors.map(({ row }) => row)], roster),
  );
}

async function noteLateAct(pending: PendingStep, { leaf }: RecordedStep): Promise<void> {
  const { seq, at, agent, instance, run, runId, tool = null, facts } = leaf;
  const act = { seq, at, instanceId: idOf(agent, instance), run, runId, tool, decision: facts?.decision ?? null };
  for (const { id } of await haltsOver(pending)) saveLateAct(pending.tx, { haltId: id, ...act, ok: facts?.ok ? 1 : 0 });
}

async function noteRefusals(pending: PendingStep): Promise<void> {
  for (const halt of await haltsOver(pending))
    await noteRefusal(pending.tx, halt, pending.agent.name, pending.step.instance);
}

const participation: Participation = {
  recorded(pending, recorded) {
    if (pending.lineage.length > 1 && recorded.leaf.seq === recorded.leaf.runId) noteAncestors(pending);
    return pending.halt && pending.step.stage === "act" ? noteLateAct(pending, recorded) : undefined;
  },
  answered(pending, answer) {
    const { tx, step, agent } = pending;
    markSeen(tx, agent.name, step.instance);
    if (step.stage === "decide" && toolPolicy(agent.policy, step.tool)?.interruptible === false)
      Object.assign(answer, { interruptible: false });
    return pending.halt && noteRefusals(pending);
  },
};

export const trackInstance: Participant = () => participation;
