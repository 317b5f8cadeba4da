import type { Entry } from "@/lib/base/db/types";
import { conflict } from "@/lib/base/problem";
import type { Core } from "@/lib/features/core";
import { rosterView } from "@/lib/features/fleet/agents/roster";
import type { AgentCaller } from "@/lib/features/fleet/people/caller";
import { credentialsView, holderOf } from "@/lib/features/fleet/people/credentials-view";
import { stoppageOf } from "@/lib/features/kill-switch/halts/stoppage";
import { conversationsOf } from "@/lib/features/runs/accounts";
import type { StepAnswer } from "@/lib/features/runs/answers";
import { type Errand, isErrand } from "@/lib/features/runs/errand";
import { openLineage } from "@/lib/features/runs/lineage";
import type { Judge, PendingStep, Ruling } from "@/lib/features/runs/participant";
import { historyOf } from "@/lib/features/runs/run-history";
import { answerFromEntry, decodeVerdict } from "@/lib/features/runs/step-entry";
import { type Twin, twinNoteOf, twinOf } from "@/lib/features/runs/twins";
import { expectKind, parseLeaf } from "@/lib/ledger/leaf";
import type { Store } from "@/lib/ledger/store";
import type { Tx } from "@/lib/ledger/transaction";
import type { Circumstances } from "@/lib/rules/checks/check";
import { rule } from "@/lib/rules/checks/rule";
import { idsNamedBy } from "@/lib/rules/invariants/sources";
import { costOf } from "@/lib/rules/run/account";
import type { PastStep } from "@/lib/rules/run/history";
import type { StepHead } from "@/lib/rules/step-head";
import { allows } from "@/lib/rules/vocabulary";
import { appendStep, type RulingToRecord } from "./append-step";
import { recordRepeat, replacePermit } from "./counted-once";
import { judgeOf } from "./judge-pending";
import { type PreparedStep, prepareStep, type StepContext } from "./prepare-step";
import { prerequisitesOf } from "./prerequisites";
import { writeInOrder } from "./run-order";
import { isSameStep } from "./same-step";
import type { SentStep } from "./sent-step";
import { forAnotherStart, isAnotherStart } from "./starts";

/** Ten for each cycle up to the ceiling. It bounds a run that reports and never decides. */
const MAX_STEPS_PER_RUN = 100_000;

/** Checks a step, records it and answers. Every way in, whatever its protocol, ends here. */
export function recordStep(
  core: Core,
  caller: AgentCaller,
  sent: SentStep,
  context: StepContext = {},
): Promise<StepAnswer> {
  const step = sent.head;
  const meetPrerequisites = prerequisitesOf(core, caller, sent);
  return writeInOrder(core, caller.name, step, async (earlierQueued) => {
    const prepared = await prepareStep(core, caller.name, sent, context, earlierQueued);
    return {
      bytes: sent.bytes,
      async write(tx): Promise<StepAnswer | Errand> {
        // The key may have been revoked while the step waited.
        holderOf(await tx.view(credentialsView), caller.credentialHash, tx.now);
        const found = await meetPrerequisites(tx, prepared);
        if (isErrand(found)) return found;
        const pending = await locate(tx, caller, step, prepared, found);
        const earlier = pending.history.step(step.id);
        return earlier ? answerAgain(core, pending, prepared, earlier) : answerFirst(pending, prepared);
      },
    };
  });
}

async function locate(
  tx: Tx,
  { isReplay }: AgentCaller,
  sent: StepHead,
  prepared: PreparedStep,
  found: Circumstances,
): Promise<PendingStep> {
  const { agent, parentRunId, follows, parentId, traced, stated } = prepared;
  const lineage = await openLineage(tx, agent.name, sent, { tokenRunId: parentRunId, follows, parentId });
  const history = await historyOf(tx, lineage[0], idsNamedBy(sent));
  const decision = sent.stage === "act" && sent.decision !== undefined && history.step(sent.decision)?.standsFor;
  const step = decision ? Object.assign({}, sent, { decision }) : sent;
  const stoppage = traced ? undefined : await stoppageOf(tx, agent, step.run, lineage);
  const conversations = await conversationsOf(tx, lineage);
  return {
    tx,
    step,
    agent,
    roster: await tx.view(rosterView),
    lineage,
    conversations,
    history,
    stoppage,
    traced,
    replayed: isReplay || undefined,
    found,
    cost: costOf(step, stated, history),
  };
}

async function answerFirst(pending: PendingStep, prepared: PreparedStep): Promise<StepAnswer> {
  const { step, history, stoppage } = pending;
  const settlesPermit = step.stage === "act" && history.openPermit(step.decision);
  if (history.length >= MAX_STEPS_PER_RUN && !settlesPermit) {
    throw conflict("run_full", `A run holds at most ${MAX_STEPS_PER_RUN} steps. Start a new run.`, "run");
  }
  const twin = pending.traced ? undefined : twinOf(pending, prepared);
  if (twin?.isSame) {
    await recordRepeat(pending, twin, prepared.bodyDigest);
    return answerAsTwin(pending, prepared, twin.id);
  }
  const judgeAfresh = judgeOf(pending, prepared);
  let judge = judgeAfresh;
  if (twin && step.stage === "decide") {
    await replacePermit(pending, twin);
    // The call itself has passed, or been approved. Its new terms have still to meet the limits.
    judge = (judging) => judgeAfresh({ approved: true, shown: [], only: (check) => check !== rule, ...judging });
  } else if (twin) pending.cost = twin.excess;
  if (!stoppage)
    return record(pending, prepared, (await rulingOn(pending, prepared, judge)) ?? { judgement: await judge() }, twin);
  // An act has already happened, so it is checked even under a halt.
  const judgement = step.stage === "act" ? await judge() : { findings: [], notes: {} };
  return record(pending, prepared, { judgement: { ...judgement, ...stoppage } }, twin);
}

/** A call that was only recorded must not come to be permitted by being sent again. */
function isSameKind(row: Entry, { step, traced }: PendingStep): boolean {
  if (row.kind !== "step") return false;
  const { stage, facts } = expectKind(parseLeaf(row.leaf), "step");
  return stage === step.stage && !facts?.traced === !traced;
}

async function answerAgain(
  store: Store,
  pending: PendingStep,
  prepared: PreparedStep,
  earlier: PastStep,
): Promise<StepAnswer> {
  const { tx } = pending;
  const row = await tx.readEntry(earlier.seq);
  if (earlier.standsFor !== undefined && row?.bodyDigest === prepared.bodyDigest)
    return answerAsTwin(pending, prepared, earlier.standsFor, isAnotherStart(pending.step, row));
  if (!row || !isSameKind(row, pending) || !(await isSameStep(store, row, prepared, judgeOf(pending, prepared)))) {
    throw conflict(
      "step_conflict",
      `The step ${JSON.stringify(earlier.id)} was already sent with another body, or was erased. Give this one a new id.`,
      "id",
    );
  }
  return answerAsBefore(pending, prepared, row, isAnotherStart(pending.step, row));
}

/** As though the model proxy's step, `id`, had been sent again. */
async function answerAsTwin(
  pending: PendingStep,
  prepared: PreparedStep,
  id: string,
  isOtherStart = false,
): Promise<StepAnswer> {
  const row = await pending.tx.readEntry(pending.history.step(id)?.seq ?? 0);
  if (!row) throw new Error(`The twin of step ${pending.step.id} is missing.`);
  return answerAsBefore({ ...pending, step: { ...pending.step, id } }, prepared, row, isOtherStart);
}

async function answerAsBefore(
  pending: PendingStep,
  prepared: PreparedStep,
  row: Entry,
  isOtherStart: boolean,
): Promise<StepAnswer> {
  const { step, stoppage } = pending;
  const latest = answerFromEntry(decodeVerdict(row));
  const ruling = stoppage ? undefined : await rulingOn(pending, prepared, judgeOf(pending, prepared), latest);
  if (ruling) return record(pending, prepared, { ...ruling, resumes: row.seq });
  const stands = !stoppage || (latest.outcome === "halt" && latest.reason === stoppage.reason);
  const { outcome, reason, message } = stands ? latest : stoppage;
  const isOver = allows(outcome) ? !pending.history.openPermit(step.id) : outcome === "halt" && !stoppage;
  const spent = (step.stage === "decide" && isOver) || undefined;
  const again: StepAnswer = { ...latest, outcome, reason, message, spent };
  return answer(pending, prepared, isOtherStart ? forAnotherStart(again, pending.agent.policy) : again, true);
}

/** The first feature that rules on a step decides it. */
async function rulingOn(
  pending: PendingStep,
  prepared: PreparedStep,
  judge: Judge,
  latest?: StepAnswer,
): Promise<Ruling | undefined> {
  if (pending.traced) return undefined;
  for (const participation of prepared.participations) {
    const ruling = participation.ruling && (await participation.ruling(pending, judge, latest));
    if (ruling) return ruling;
  }
  return undefined;
}

async function record(
  pending: PendingStep,
  prepared: PreparedStep,
  ruling: RulingToRecord,
  twin?: Twin,
): Promise<StepAnswer> {
  const note = twinNoteOf(pending, prepared, twin);
  if (note) ruling.judgement.notes.twin = note;
  const recorded = appendStep(pending, prepared, twin ? { ...ruling, repeats: twin.seq } : ruling);
  for (const participation of prepared.participations) {
    const busy = participation.recorded?.(pending, recorded);
    if (busy) await busy;
  }
  const { outcome, reason, message, findings, guard } = ruling.judgement;
  const [seq, review, manifest] = [recorded.leaf.seq, ruling.review, guard?.manifest];
  return answer(pending, prepared, { outcome, reason, message, seq, findings, review, manifest }, false);
}

/** The one place where an answer is made. Nothing changes it afterwards. */
async function answer(
  pending: PendingStep,
  prepared: PreparedStep,
  ruled: StepAnswer,
  isRepeat: boolean,
): Promise<StepAnswer> {
  const whole = Object.assign({}, ruled, { mode: pending.agent.policy.mode, halt: pending.stoppage?.halt });
  for (const participation of prepared.participations)
    if (participation.answering) Object.assign(whole, await participation.answering(pending, ruled, isRepeat));
  return whole;
}
