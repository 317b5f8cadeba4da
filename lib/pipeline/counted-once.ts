// What an SDK's step does to its twin, the model proxy's step for the same thing.
import { chargeAccounts } from "@/lib/features/runs/accounts";
import type { PendingStep } from "@/lib/features/runs/participant";
import { closePermit } from "@/lib/features/runs/permits";
import { addToHistory, historyOf } from "@/lib/features/runs/run-history";
import { pastStepOfTwin } from "@/lib/features/runs/step-entry";
import type { Twin } from "@/lib/features/runs/twins";
import type { Leaf } from "@/lib/ledger/leaf";
import { chargeForReplaced } from "@/lib/rules/run/account";
import { startIdOf } from "./starts";

function subjectOf({ step, agent, lineage }: PendingStep) {
  const tool = step.stage === "decide" ? step.tool : undefined;
  const run = { agent: agent.name, run: step.run, runId: lineage[0].row.id };
  return { actor: `agent:${agent.name}` as const, instance: step.instance, tool, ...run };
}

function addToRun({ tx, lineage: [run] }: PendingStep, leaf: Leaf<"step.repeated" | "permit.replaced">): void {
  Object.assign(run.row, { lastSeq: leaf.seq, lastAt: leaf.at });
  addToHistory(tx, run, pastStepOfTwin(leaf), undefined);
}

/** From now on the step's id stands for its twin. */
export async function recordRepeat(pending: PendingStep, { id, seq }: Twin, bodyDigest: string): Promise<void> {
  const { tx, step, lineage } = pending;
  await historyOf(tx, lineage[0], [id]);
  const facts = { of: id, seq, startId: startIdOf(step) };
  addToRun(pending, tx.append({ kind: "step.repeated", step: step.id, facts, ...subjectOf(pending) }, { bodyDigest }));
}

/** The SDK asks for the same call with an estimate, a draw or the like. Its own decision takes the permit's place. */
export async function replacePermit(pending: PendingStep, { id }: Twin): Promise<void> {
  const { tx, lineage } = pending;
  const permit = (await historyOf(tx, lineage[0], [id])).openPermit(id);
  if (!permit) return;
  closePermit(tx, permit.seq);
  chargeAccounts(pending, chargeForReplaced(permit));
  lineage[0].row.cycles -= 1;
  addToRun(pending, tx.append({ kind: "permit.replaced", step: id, ...subjectOf(pending) }));
}
