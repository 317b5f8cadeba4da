import { setImmediate as yieldToSteps } from "node:timers/promises";
import type { z } from "zod";
import type { Db, Run } from "@/lib/base/db/types";
import { MINUTE_MS } from "@/lib/base/time";
import { policyInForce } from "@/lib/features/fleet/policies/queries";
import { labelsOfRuns } from "@/lib/features/reviews/store";
import { expectKind, parseLeaf } from "@/lib/ledger/leaf";
import { MAX_TOKENS, MAX_USD, toUsd } from "@/lib/rules/fields";
import { ownerOf } from "@/lib/rules/layers/owner";
import { CYCLE_CEILING, type PolicyDocument } from "@/lib/rules/policy/schema";
import { toolPolicy, withoutInherited } from "@/lib/rules/policy/tools";
import { allows } from "@/lib/rules/vocabulary";
import type { suggestionSchema } from "./answers";
import { draftRules } from "./drafting/draft-rules";
import { recordedConversations } from "./drafting/recorded";

const MAX_RUNS_STUDIED = 500;
const MAX_STEPS_STUDIED = 100_000;
const MAX_TOOLS_SUGGESTED = 200;
/** A limit is this many times the most that was seen, so that an unusual but honest run still finishes. */
const HEADROOM = 2;
const MIN_CYCLES = 10;
const MIN_RATE_PER_MINUTE = 10;

export type Suggestion = z.infer<typeof suggestionSchema> & Record<"policy" | "saved", PolicyDocument>;

/** Up to two significant figures: 1,234 becomes 1,300. */
function roundUp(value: number): number {
  const unit = 10 ** Math.max(0, Math.floor(Math.log10(value)) - 1);
  return Math.ceil(value / unit) * unit;
}

function peakPerMinute(times: number[]): number {
  const sorted = times.toSorted((a, b) => a - b);
  let [peak, oldest] = [0, 0];
  for (const [index, at] of sorted.entries()) {
    while (at - (sorted[oldest] ?? at) >= MINUTE_MS) oldest += 1;
    peak = Math.max(peak, index - oldest + 1);
  }
  return peak;
}

/** When each tool was used. A call that was refused teaches nothing about what to allow. */
async function callsByTool(db: Db, runs: Run[]): Promise<Map<string, number[]>> {
  const calls = new Map<string, number[]>();
  for (const run of runs) {
    const where = { runId: run.id, stage: { in: ["decide", "act"] } };
    for (const row of await db.entry.findMany({ where, select: { leaf: true } })) {
      const { stage, tool, outcome, at, facts } = expectKind(parseLeaf(row.leaf), "step");
      const used = stage === "decide" || facts?.decision === undefined;
      if (!used || tool === undefined || !allows(outcome)) continue;
      const times = calls.get(tool) ?? [];
      times.push(at);
      calls.set(tool, times);
    }
    await yieldToSteps();
  }
  return calls;
}

async function runsToStudy(db: Db, agent: string): Promise<{ runs: Run[]; badRuns: Set<number> }> {
  const recent = await db.run.findMany({ where: { agent }, orderBy: { id: "desc" }, take: MAX_RUNS_STUDIED });
  const labels = await labelsOfRuns(
    db,
    recent.map(({ id }) => id),
  );
  const incidents = new Set(labels.filter(({ label }) => label === "confirmed").map(({ runId }) => runId));
  // A watched run that looped was never halted, and would set every limit.
  const loops = await db.finding.findMany({
    where: { check: "loop", agent, seq: { gte: recent.at(-1)?.id }, wouldHave: "halt" },
    select: { runId: true },
    distinct: "runId",
  });
  for (const { runId } of loops) incidents.add(runId);
  const badRuns = new Set(
    recent.filter(({ id, haltReason }) => haltReason !== null || incidents.has(id)).map(({ id }) => id),
  );
  const sound = recent.filter(({ id }) => !badRuns.has(id));
  let steps = 0;
  const runs = sound.filter((run) => {
    steps += run.steps;
    return steps <= MAX_STEPS_STUDIED;
  });
  return { runs, badRuns };
}

function limitsOf(runs: Run[]) {
  const most = (measure: (run: Run) => number) => Math.max(0, ...runs.map(measure));
  const cycles = most((run) => run.cycles);
  const toolCalls = most((run) => run.toolCalls);
  const tokens = most((run) => run.spentTokens + run.reservedTokens);
  const usd = toUsd(most((run) => run.spentMicroUsd + run.reservedMicroUsd));
  const maxCycles = Math.min(CYCLE_CEILING, roundUp(Math.max(MIN_CYCLES, cycles * HEADROOM)));
  // What the agent never reported gets no limit: zero would stop it on the day that it starts to report.
  const budget = {
    ...(tokens > 0 && { tokens: Math.min(MAX_TOKENS, roundUp(tokens * HEADROOM)) }),
    ...(usd > 0 && { usd: Math.min(MAX_USD, roundUp(usd * 100 * HEADROOM) / 100) }),
    ...(toolCalls > 0 && { toolCalls: roundUp(Math.max(MIN_CYCLES, toolCalls * HEADROOM)) }),
  };
  const seen: Record<string, number> = { tokens, usd, toolCalls };
  const limits = [
    { field: "maxCycles", mostSeen: cycles, suggested: maxCycles },
    ...Object.entries(budget).map(([name, suggested]) => ({
      field: `budget.${name}`,
      mostSeen: seen[name] ?? 0,
      suggested,
    })),
  ];
  return { maxCycles, budget, limits };
}

/** Derives tools, limits and rules from an agent's latest runs. It saves nothing. */
export async function suggestPolicy(db: Db, agent: string): Promise<Suggestion> {
  const { policy: own, version: baseVersion, effective } = await policyInForce(db, ownerOf({ agent }));
  const { runs, badRuns } = await runsToStudy(db, agent);
  const basis = { saved: own, baseVersion, runs: runs.length, runsLeftOut: badRuns.size };
  if (runs.length === 0) {
    const warnings = ["This agent has no runs to learn from. Let it run in watch mode first."];
    return { ...basis, policy: own, limits: [], tools: [], rules: [], warnings };
  }
  const used = [...(await callsByTool(db, runs))]
    .map(([tool, times]) => ({ tool, calls: times.length, peakPerMinute: peakPerMinute(times) }))
    .sort((a, b) => b.calls - a.calls || a.tool.localeCompare(b.tool));
  // The agent chooses its tools' names, and one with a star would allow every tool that it matches.
  const tools = used.filter(({ tool }) => !tool.includes("*")).slice(0, MAX_TOOLS_SUGGESTED);
  const { maxCycles, budget, limits } = limitsOf(runs);
  const listed = { tools: own.tools ?? withoutInherited(effective.tools) };
  const allowed = tools.map(({ tool, peakPerMinute: peak }) => {
    const ratePerMinute = roundUp(Math.max(MIN_RATE_PER_MINUTE, peak * HEADROOM));
    const isRated = toolPolicy(effective, tool)?.ratePerMinute !== undefined;
    return [tool, { ...(!isRated && { ratePerMinute }), ...toolPolicy(listed, tool) }] as const;
  });
  const rules = await draftRules(await recordedConversations(db, runs, badRuns), effective);
  const policy = {
    ...own,
    maxCycles,
    ...(limits.length > 1 && { budget: { ...own.budget, ...budget } }),
    ...(tools.length > 0 && { tools: Object.fromEntries(allowed) }),
    ...(rules.length > 0 && { rules: [...(own.rules ?? []), ...rules.map(({ rule }) => rule)] }),
  };
  return { ...basis, policy, limits, tools, rules, warnings: warningsOf(runs.length, used.length - tools.length) };
}

const FEW_RUNS = 20;

function warningsOf(runs: number, toolsLeftOut: number): string[] {
  const warnings: string[] = [];
  if (runs < FEW_RUNS)
    warnings.push(`With fewer than ${FEW_RUNS} runs, tools and sizes that are rare but honest may be missing.`);
  if (toolsLeftOut > 0)
    warnings.push(`Tools left out for a * in the name, or past the ${MAX_TOOLS_SUGGESTED} most used: ${toolsLeftOut}.`);
  return warnings;
}
