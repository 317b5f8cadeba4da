import type { Circumstances } from "@/lib/rules/check";
import { type Judgement, judgeStep } from "@/lib/rules/judge";
import type { PendingStep } from "./participant";
import type { PreparedStep } from "./prepare-step";

/** Gathers what the checks need to know, and runs them. */
export async function judgePending(
  pending: PendingStep,
  prepared: PreparedStep,
  options?: { approved: boolean },
): Promise<Judgement> {
  const { tx, step, agent, roster, lineage, history, cost } = pending;
  const circumstances: Circumstances = {};
  for (const participation of prepared.participations) {
    const known = participation.circumstances?.(pending);
    if (known) Object.assign(circumstances, known instanceof Promise ? await known : known);
  }
  const { cycles, extraCycles, reopenedSeq } = lineage[0].row;
  const accounts = lineage.map(({ row }) => ({
    run: row.name,
    account: row,
    budget: roster.get(row.agent)?.policy.budget,
  }));
  const run = { history, cycles, extraCycles, reopenedSeq, accounts };
  return judgeStep(
    { step, agent: agent.name, policy: agent.policy, run, cost, now: tx.now, circumstances },
    prepared.scans,
    options,
  );
}
