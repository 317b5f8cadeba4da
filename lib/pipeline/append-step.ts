import { isLayer } from "@/lib/base/layers";
import { chargeAccounts, conversationJoined } from "@/lib/features/runs/accounts";
import type { PendingStep, RecordedStep, Ruling } from "@/lib/features/runs/participant";
import { closePermit, openPermit } from "@/lib/features/runs/permits";
import { stubOf } from "@/lib/features/runs/refused-content";
import { addToHistory } from "@/lib/features/runs/run-history";
import { writeContent, writeStep } from "@/lib/features/runs/step-entry";
import { writeNotes } from "@/lib/features/runs/stored-notes";
import type { StepFacts } from "@/lib/ledger/facts";
import type { NewEntry } from "@/lib/ledger/leaf";
import { costOfAnswers } from "@/lib/rules/checks/model-answer";
import type { Judgement } from "@/lib/rules/judging/judge";
import { DEFAULT_PERMIT_TIMEOUT_MS } from "@/lib/rules/policy/stage-settings";
import { chargeFor } from "@/lib/rules/run/account";
import { countsAsCycle, pastStepOf, toolOf } from "@/lib/rules/run/run-progress";
import type { StepHead } from "@/lib/rules/step-head";
import { allows, graver, type Outcome } from "@/lib/rules/vocabulary";
import type { PreparedStep } from "./prepare-step";
import { startIdOf } from "./starts";

/** `resumes` is the position of the `hold` that the ruling answers, and `repeats` that of the step's twin. */
export type RulingToRecord = Ruling & { resumes?: number; repeats?: number };

const isEstimated = (step: StepHead): boolean => "usage" in step && step.usage?.estimated === true;

function factsOf(
  { step, agent, lineage, cost, stoppage, traced, replayed, found: { modelAnswers } }: PendingStep,
  { judgement, review, resumes, repeats }: RulingToRecord,
): StepFacts {
  const [{ row }] = lineage;
  const source = step.stage === "observe" ? step.source : undefined;
  return {
    watched: agent.policy.mode === "watch" || undefined,
    traced: traced && true,
    replayed,
    tagPolicies: agent.tagPolicies,
    parentRunId: (row.steps === 0 && row.parentId) || undefined,
    conversationId: (row.steps === 0 && row.conversationId) || undefined,
    usageEstimated: isEstimated(step) || undefined,
    source: source?.kind,
    peer: judgement.guard?.peer ?? source?.peer,
    verdict: judgement.guard?.manifest.verdict,
    halt: stoppage?.halt?.id,
    review,
    resumes,
    repeats,
    asked: modelAnswers && costOfAnswers(modelAnswers),
    exercised: judgement.exercised?.join(" ") || undefined,
    ...(step.stage !== "observe" && { provider: step.provider, model: step.model }),
    startId: allows(judgement.outcome) ? startIdOf(step) : undefined,
    ...(step.stage === "decide" && (cost.tokens > 0 || cost.microUsd > 0) && { estimate: cost }),
    ...(step.stage === "act" && { decision: step.decision, ok: step.ok, mayHaveRun: step.mayHaveRun }),
  };
}

function entryOf(pending: PendingStep, { reportedBy }: PreparedStep, ruling: RulingToRecord): NewEntry<"step"> {
  const { step, agent, lineage, history, cost } = pending;
  const { outcome, reason, findings, guard } = ruling.judgement;
  const layer = step.stage === "act" ? step.error?.layer : undefined;
  const used = step.stage !== "decide" && ruling.resumes === undefined && (cost.tokens > 0 || cost.microUsd > 0);
  return {
    kind: "step",
    actor: `agent:${reportedBy ?? agent.name}`,
    agent: agent.name,
    run: step.run,
    runId: lineage[0].row.id,
    step: step.id,
    instance: step.instance,
    stage: step.stage,
    tool: toolOf(step, history),
    outcome,
    reason,
    layer: isLayer(layer) ? layer : undefined,
    findings:
      findings.length > 0
        ? findings.map(({ check, action, wouldHave, code }) => ({ check, action, wouldHave, code }))
        : undefined,
    usage: used ? cost : undefined,
    influence: guard?.influence,
    policy: agent.policyVersions,
    facts: factsOf(pending, ruling),
  };
}

function contentOf(pending: PendingStep, { stored }: PreparedStep, judgement: Judgement): string {
  const { outcome, findings, guard } = judgement;
  const message = pending.stoppage?.storedMessage ?? judgement.message;
  const verdict = {
    message: outcome === "proceed" || message === findings[0]?.message ? undefined : message,
    findings: findings.length > 0 ? findings : undefined,
    manifest: guard?.manifest,
    answers: pending.found.modelAnswers,
  };
  const stub = stubOf(pending, stored.text.length);
  return writeContent(verdict, stub ? writeStep(stub) : stored);
}

function trackPermit({ tx, step, agent, lineage, history, cost }: PendingStep, seq: number, outcome: Outcome): void {
  if (step.stage === "decide" && allows(outcome)) {
    const lapsesAt = tx.now + (agent.policy.permitTimeoutMs ?? DEFAULT_PERMIT_TIMEOUT_MS);
    const holder = { runId: lineage[0].row.id, agent: agent.name, instance: step.instance ?? null };
    openPermit(tx, { seq, at: tx.now, ...holder, step: step.id, tool: step.tool, ...cost, lapsesAt });
  }
  const settled = step.stage === "act" && history.openPermit(step.decision);
  if (settled) closePermit(tx, settled.seq);
}

/** Appends a step's entry and moves its run, its ancestors' accounts and its permit along with it. */
export function appendStep(pending: PendingStep, prepared: PreparedStep, ruling: RulingToRecord): RecordedStep {
  const { tx, step, lineage, history, cost } = pending;
  const { judgement } = ruling;
  const { outcome, reason } = judgement;
  const notes = writeNotes(tx, judgement.notes, prepared);
  const leaf = tx.append(entryOf(pending, prepared, ruling), {
    content: contentOf(pending, prepared, judgement),
    bodyDigest: prepared.bodyDigest,
    notes,
  });
  const { seq, at } = leaf;

  const charge = chargeFor(step, cost, outcome, history);
  chargeAccounts(pending, charge, isEstimated(step) ? (leaf.usage?.tokens ?? 0) : 0);
  // Requests that a halt refuses must not use up a conversation.
  const joined = conversationJoined(pending);
  if (joined && outcome !== "halt") joined.turns += 1;
  if (!pending.traced) trackPermit(pending, seq, outcome);

  const [run] = lineage;
  const { row } = run;
  const judged = pending.stoppage === undefined;
  if (judged && countsAsCycle(step, judgement, history)) row.cycles += 1;
  if (judged && outcome === "halt") Object.assign(row, { haltReason: reason, haltSeq: seq });
  Object.assign(row, {
    steps: row.steps + 1,
    lastSeq: seq,
    lastAt: at,
    outcome: graver(row.outcome as Outcome, outcome),
  });
  addToHistory(tx, run, pastStepOf(step, judgement, { seq, at, cost, history }), notes);
  return { leaf, judgement, charge };
}
