// A decision must meet its rules with the conversation as it stands under the lock, or racing calls would all pass.
// Light rules are worked out there. Anything more goes to the pool, and counts only if no call came meanwhile.

import { setImmediate as nextTurn } from "node:timers/promises";
import { NEVER_IN_PLACE } from "@/lib/base/pool/pool";
import { Problem } from "@/lib/base/problem";
import { MINUTE_MS } from "@/lib/base/time";
import { rosterView } from "@/lib/features/fleet/agents/roster";
import { stoppageOf } from "@/lib/features/kill-switch/halts/stoppage";
import { callLogOf, type Errand } from "@/lib/features/runs/call-logs";
import { lineageAhead, lineageByName } from "@/lib/features/runs/lineage";
import { timeOfCall } from "@/lib/features/runs/logged-step";
import { withoutOtherTeams } from "@/lib/features/runs/other-teams";
import { historyOf } from "@/lib/features/runs/run-history";
import { historyKeysOf } from "@/lib/features/runs/shared-history";
import type { Tx } from "@/lib/ledger/transaction";
import { brokenRulesWithin, celRulesOf, expressionOf, isCompiled } from "@/lib/rules/checks/broken-rules";
import type { Objection } from "@/lib/rules/checks/check";
import type { Policy } from "@/lib/rules/policy/schema";
import { type CallLog, countParsed, NO_PAST, plainPast } from "@/lib/rules/run/call-log";
import type { StepHead } from "@/lib/rules/step-head";
import { allows } from "@/lib/rules/vocabulary";
import judgeInPool from "./judge-rules.worker";
import type { PreparedStep } from "./prepare-step";
import { weigh } from "./sent-policy";

/** For all the rules of one decision: about two milliseconds at the worst. */
const MAX_COST_IN_PLACE = 120_000;
/** A decision may go on losing to other calls of its conversation for this long. */
const MAX_TRYING_MS = MINUTE_MS;

/** What one step has tried so far, over all the times that it is prepared. */
export interface Attempt {
  since?: number;
  /** What was found outside the lock, and of what. */
  verdict?: { policy: Policy; log: CallLog | undefined; version: number | undefined; broken: Objection[] };
}

/** Before the lock, with a turn for other work after each rule. */
export async function compileRules(policy: Policy, tool: string): Promise<void> {
  for (const rule of celRulesOf(policy, tool)) {
    if (isCompiled(rule)) continue;
    expressionOf(rule);
    await nextTurn();
  }
}

/** A halt's answer must not wait for rules, and a permit that is asked for again stands. */
async function isAnsweredUnjudged(tx: Tx, step: StepHead, { agent, traced }: PreparedStep): Promise<boolean> {
  const lineage = await lineageByName(tx, agent.name, step.run);
  const earlier = lineage[0] && (await historyOf(tx, lineage[0], [step.id])).step(step.id);
  if (earlier && allows(earlier.outcome)) return true;
  return !traced && (await stoppageOf(tx, agent, step.run, lineage)) !== undefined;
}

/** Sets the step's `brokenRules`, or gives what must first be done outside the lock. It changes nothing in the store. */
export async function judgeRules(
  tx: Tx,
  step: StepHead,
  prepared: PreparedStep,
  attempt: Attempt,
): Promise<Errand | undefined> {
  const { agent, reading, parentRunId: tokenRunId, follows, parentId } = prepared;
  const { name, tags, policy } = agent;
  const args = reading.texts?.args;
  const rules = step.stage === "decide" ? celRulesOf(policy, step.tool) : [];
  if (step.stage !== "decide" || !args || rules.length === 0) return undefined;
  if (await isAnsweredUnjudged(tx, step, prepared)) return undefined;

  const looksBack = rules.some((rule) => expressionOf(rule).looksBack);
  const lineage = looksBack ? await lineageAhead(tx, name, step, { tokenRunId, follows, parentId }) : [];
  const log = looksBack ? await callLogOf(tx, lineage) : undefined;
  if (typeof log === "function") return withinPatience(tx, attempt, log);

  const pastNow = () => log?.pastOf(lineage.flatMap(historyKeysOf)) ?? NO_PAST;
  const decision = {
    tool: step.tool,
    args,
    agent: { name, tags },
    now: timeOfCall(prepared.traced !== undefined, step.calledAt, tx.now),
  };
  const judgeInPlace = () => brokenRulesWithin(MAX_COST_IN_PLACE, policy, decision, pastNow());
  const { verdict } = attempt;
  const stands = verdict?.policy === policy && verdict.log === log && verdict.version === log?.version;
  const broken = stands ? verdict.broken : judgeInPlace();
  if (broken) {
    prepared.brokenRules = withoutOtherTeams(broken, log, agent, await tx.view(rosterView));
    return undefined;
  }

  return withinPatience(tx, attempt, async ({ pool }) => {
    // Often the cost was only that of parsing many small values, which stay parsed. So each try gets further.
    for (let parsed = -1; parsed < countParsed(pastNow()); await nextTurn()) {
      parsed = countParsed(pastNow());
      const [version, broken] = [log?.version, judgeInPlace()];
      attempt.verdict = broken && { policy, log, version, broken };
      if (broken) return;
    }
    const [version, asked] = [log?.version, { policy: weigh(policy).sent, decision, past: plainPast(pastNow()) }];
    const broken = await pool.run(judgeInPool, asked, { lane: name, bytes: NEVER_IN_PLACE });
    attempt.verdict = { policy, log, version, broken };
  });
}

function withinPatience(tx: Tx, attempt: Attempt, errand: Errand): Errand {
  attempt.since ??= tx.now;
  if (tx.now - attempt.since < MAX_TRYING_MS) return errand;
  const message =
    "The conversation kept changing while this call's rules were worked out. Nothing was recorded; try again.";
  throw new Problem(503, "conversation_busy", message, { retryAfterSeconds: 1 });
}
