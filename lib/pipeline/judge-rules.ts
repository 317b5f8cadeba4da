// A decision must meet its rules with the conversation as it stands under the lock, or racing calls would all pass.
// Light rules are worked out there. Anything more goes to the pool, and counts only if no call came meanwhile.

import { setImmediate as nextTurn } from "node:timers/promises";
import { pagesOf } from "@/lib/base/pool/packed";
import { NEVER_IN_PLACE } from "@/lib/base/pool/pool";
import { Problem } from "@/lib/base/problem";
import { MINUTE_MS } from "@/lib/base/time";
import type { Core } from "@/lib/features/core";
import { rosterView } from "@/lib/features/fleet/agents/roster";
import type { AgentCaller } from "@/lib/features/fleet/people/caller";
import { stoppageOf } from "@/lib/features/kill-switch/halts/stoppage";
import { callLogOf } from "@/lib/features/runs/call-logs";
import { type Errand, isErrand } from "@/lib/features/runs/errand";
import { lineageAhead, lineageByName } from "@/lib/features/runs/lineage";
import { timeOfCall } from "@/lib/features/runs/logged-step";
import { withoutOtherTeams } from "@/lib/features/runs/other-teams";
import { historyOf } from "@/lib/features/runs/run-history";
import { historyKeysOf } from "@/lib/features/runs/shared-history";
import type { Tx } from "@/lib/ledger/transaction";
import { addPart } from "@/lib/rules/cel/flat-values";
import { type Datum, JsonText, type Value } from "@/lib/rules/cel/values";
import { brokenRulesWithin, type CelRule, celRulesOf, expressionOf, isCompiled } from "@/lib/rules/checks/broken-rules";
import type { Circumstances, Objection } from "@/lib/rules/checks/check";
import type { Policy } from "@/lib/rules/policy/schema";
import { type CallLog, NO_PAST, plainPast } from "@/lib/rules/run/call-log";
import type { StepHead } from "@/lib/rules/step-head";
import { allows } from "@/lib/rules/vocabulary";
import flattenValue from "./flatten-value.worker";
import judgeInPool from "./judge-rules.worker";
import type { PreparedStep } from "./prepare-step";
import { weigh } from "./sent-policy";

/** For all the rules of one decision: about two milliseconds at the worst. */
const IN_PLACE = { cost: 100_000, parsedChars: 16 * 1024 };
/** A decision may go on losing to other calls of its conversation for this long. */
const MAX_TRYING_MS = MINUTE_MS;

async function compile(rules: CelRule[]): Promise<void> {
  for (const rule of rules) await nextTurn(expressionOf(rule));
}

/** It stays parsed, so a long value costs this once, and the main thread only a page at a time. */
async function parseInPool({ pool }: Core, lane: string, json: JsonText): Promise<void> {
  const { text, mask } = json;
  const made: Value[] = [];
  for await (const page of pagesOf(await pool.run(flattenValue, { text, mask }, { lane, bytes: text.length })))
    for (const part of page) addPart(made, part);
  json.value = made[0];
}

/** A halt's answer must not wait for rules, and a permit that is asked for again stands. */
async function isAnsweredUnjudged(tx: Tx, step: StepHead, { agent, traced }: PreparedStep): Promise<boolean> {
  const lineage = await lineageByName(tx, agent.name, step.run);
  const earlier = lineage[0] && (await historyOf(tx, lineage[0], [step.id])).step(step.id);
  if (earlier && allows(earlier.outcome)) return true;
  return !traced && (await stoppageOf(tx, agent, step.run, lineage)) !== undefined;
}

/** One step and the rules in CEL, over all the times that it comes to the lock. */
export class RuleJudging {
  #since: number | undefined;
  #fromPool?: { policy: Policy; log: CallLog | undefined; changedAt: number | undefined; broken: Objection[] };

  constructor(
    private readonly step: StepHead,
    private readonly caller: AgentCaller,
  ) {}

  readonly verdict = async (tx: Tx, prepared: PreparedStep): Promise<Circumstances | Errand | undefined> => {
    const found = await this.#judge(tx, prepared);
    if (!isErrand(found)) return found && { brokenRules: found };
    this.#since ??= tx.now;
    if (tx.now - this.#since < MAX_TRYING_MS) return found;
    const message =
      "The conversation kept changing while this call's rules were worked out. Nothing was recorded; try again.";
    throw new Problem(503, "conversation_busy", message, { retryAfterSeconds: 1 });
  };

  async #judge(tx: Tx, prepared: PreparedStep): Promise<Objection[] | Errand | undefined> {
    const { step } = this;
    const { agent, reading, traced, parentRunId: tokenRunId, follows, parentId } = prepared;
    const { name, tags, policy } = agent;
    const args = reading.texts?.args;
    if (step.stage !== "decide" || !args) return undefined;
    const rules = celRulesOf(policy, step.tool);
    if (rules.length === 0 || (await isAnsweredUnjudged(tx, step, prepared))) return undefined;
    if (!rules.every(isCompiled)) return () => compile(rules);

    const expressions = rules.map(expressionOf);
    const looksBack = expressions.some((expression) => expression.looksBack);
    const lineage = looksBack ? await lineageAhead(tx, name, step, { tokenRunId, follows, parentId }) : [];
    const log = looksBack ? await callLogOf(tx, lineage) : undefined;
    if (isErrand(log)) return log;

    const pastNow = () => log?.pastOf(lineage.flatMap(historyKeysOf)) ?? NO_PAST;
    const now = timeOfCall(step, traced !== undefined || this.caller.isReplay, tx.now);
    const decision = { tool: step.tool, args, agent: { name, tags }, now };
    const limit = { ...IN_PLACE, keepParsed: (datum: Datum) => log?.keepParsed(datum) };
    const judgeInPlace = () => brokenRulesWithin(limit, policy, decision, pastNow());
    const kept = this.#fromPool;
    const stands = kept?.policy === policy && kept.log === log && kept.changedAt === log?.changedAt;
    let found = stands ? kept.broken : judgeInPlace();
    if (Array.isArray(found)) return withoutOtherTeams(found, log, agent, await tx.view(rosterView));

    return async (core) => {
      for (; found instanceof JsonText; found = judgeInPlace()) await parseInPool(core, name, found);
      if (found) return;
      const asked = { policy: weigh(policy).sent, decision, past: plainPast(pastNow(), expressions) };
      const changedAt = log?.changedAt;
      const broken = await core.pool.run(judgeInPool, asked, { lane: name, bytes: NEVER_IN_PLACE });
      this.#fromPool = { policy, log, changedAt, broken };
    };
  }
}
