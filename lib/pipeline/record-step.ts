import { conflict } from "@/lib/base/problem";
import { agentNamed, type Roster, rosterView } from "@/lib/features/fleet/agents/roster";
import type { AgentCaller } from "@/lib/features/fleet/people/caller";
import { credentialsView, holderOf } from "@/lib/features/fleet/people/credentials-view";
import { coveringHalt, haltsView } from "@/lib/features/kill-switch/halts/in-force";
import { ruleOnHeldStep, ruleOnStep } from "@/lib/features/reviews/holds";
import { conversationsOf } from "@/lib/features/runs/accounts";
import { awaitKeyOfToken, openLineage } from "@/lib/features/runs/lineage";
import { historyOf } from "@/lib/features/runs/live-runs";
import type { PendingStep } from "@/lib/features/runs/participant";
import { answerFromEntry, type StepAnswer, type StepContent } from "@/lib/features/runs/step-entry";
import { stoppageOf } from "@/lib/features/runs/stoppage";
import { decodeEntry } from "@/lib/ledger/read";
import type { Store } from "@/lib/ledger/store";
import type { Tx } from "@/lib/ledger/transaction";
import { costOf } from "@/lib/rules/account";
import type { PastStep } from "@/lib/rules/history";
import type { Step } from "@/lib/rules/step";
import { appendStep, type Ruling } from "./append-step";
import { judgePending } from "./judge-pending";
import { type PreparedStep, prepareStep } from "./prepare-step";
import { isSameStep } from "./same-step";

/** Ten for each cycle up to the ceiling. It bounds the memory of a run that reports and never decides. */
export const MAX_STEPS_PER_RUN = 100_000;

/**
 * Checks a step, records it and answers. Every way in, whatever its protocol, ends here.
 * If the step begins a run, `follows` makes that the next turn of the named run's conversation.
 */
export async function recordStep(store: Store, caller: AgentCaller, step: Step, follows?: string): Promise<StepAnswer> {
  if (step.parentToken !== undefined) await awaitKeyOfToken(store, step.parentToken);
  const early = prepareStep(store, agentNamed(await store.writer.view(rosterView), caller.name), step);
  return store.writer.writeGrouped(
    caller.name,
    async (tx) => {
      // The key may have been revoked, or the policy changed, while the step waited.
      holderOf(await tx.view(credentialsView), caller.credentialHash, tx.now);
      const roster = await tx.view(rosterView);
      const agent = agentNamed(roster, caller.name);
      const prepared = agent === early.agent ? early : prepareStep(store, agent, step);
      const pending = await locate(tx, step, prepared, roster, follows);
      const earlier = pending.history.step(step.id);
      const answer = earlier
        ? await answerAgain(store, pending, prepared, earlier)
        : await answerFirst(pending, prepared);
      answer.mode = agent.policy.mode;
      if (pending.halt) answer.halt = { id: pending.halt.id, drill: pending.halt.drillId !== null };
      for (const { answered } of prepared.participations) {
        const working = answered?.(pending, answer);
        if (working) await working;
      }
      return answer;
    },
    early.bytes,
  );
}

async function locate(
  tx: Tx,
  step: Step,
  { agent, parentRunId, stated }: PreparedStep,
  roster: Roster,
  follows: string | undefined,
): Promise<PendingStep> {
  const lineage = await openLineage(tx, agent.name, step, { tokenRunId: parentRunId, follows });
  const [run, ...ancestors] = lineage;
  const history = await historyOf(tx, run);
  const halt = coveringHalt(await tx.view(haltsView), [run.row, ...ancestors.map(({ row }) => row)]);
  const conversations = await conversationsOf(tx, lineage);
  return { tx, step, agent, roster, lineage, conversations, history, halt, cost: costOf(step, stated, history) };
}

async function answerFirst(pending: PendingStep, prepared: PreparedStep): Promise<StepAnswer> {
  const { step, history } = pending;
  const settlesPermit = step.stage === "act" && history.openPermit(step.decision);
  if (history.steps.length >= MAX_STEPS_PER_RUN && !settlesPermit) {
    throw conflict("run_full", `A run holds at most ${MAX_STEPS_PER_RUN} steps. Start a new run.`, "run");
  }
  const stoppage = stoppageOf(pending);
  if (!stoppage) return record(pending, prepared, await ruleOnStep(pending, prepared));
  // An act has already happened, so it is checked even under a halt.
  const judgement = step.stage === "act" ? await judgePending(pending, prepared) : { findings: [], notes: {} };
  return record(pending, prepared, { judged: false, judgement: { ...judgement, ...stoppage } });
}

async function answerAgain(
  store: Store,
  pending: PendingStep,
  prepared: PreparedStep,
  earlier: PastStep,
): Promise<StepAnswer> {
  const row = await pending.tx.readEntry(earlier.seq);
  if (!row || !isSameStep(store, row, pending.step, prepared.bodyDigest)) {
    throw conflict(
      "step_conflict",
      `The step ${JSON.stringify(earlier.id)} was already sent with another body, or was erased. Give this one a new id.`,
      "id",
    );
  }
  const latest = answerFromEntry(decodeEntry<StepContent>(row));
  const stoppage = stoppageOf(pending);
  if (stoppage)
    return latest.reason === stoppage.reason && latest.outcome === "halt" ? latest : { ...latest, ...stoppage };
  const ruling = await ruleOnHeldStep(pending, prepared, latest);
  return ruling ? record(pending, prepared, { ...ruling, resumes: earlier.seq }) : latest;
}

async function record(pending: PendingStep, prepared: PreparedStep, ruling: Ruling): Promise<StepAnswer> {
  const recorded = appendStep(pending, prepared, ruling);
  for (const participation of prepared.participations) {
    const working = participation.recorded?.(pending, recorded);
    if (working) await working;
  }
  const { outcome, reason, message, findings, guard } = ruling.judgement;
  return {
    outcome,
    reason,
    message,
    seq: recorded.leaf.seq,
    findings,
    review: ruling.review,
    manifest: guard?.manifest,
  };
}
