import type { Entry } from "@/lib/base/db/types";
import { type JsonObject, writeJson } from "@/lib/base/json";
import { decodeStep, findingsOf, type StepEntry, type StepLeaf } from "@/lib/features/runs/step-entry";
import type { Gap } from "@/lib/offline/answers";
import type { Finding } from "@/lib/rules/checks/check";
import { toUsd } from "@/lib/rules/fields";
import { withIntegersRestored } from "@/lib/rules/large-integers";
import type { Cost } from "@/lib/rules/run/cost";
import { storedAs } from "@/lib/rules/run/stored-step";
import type { Step } from "@/lib/rules/step";

export interface RecordedStep {
  entry: StepEntry;
  leaf: StepLeaf;
  /** As near to what the agent sent as the ledger allows. */
  step: Step;
  findings: Finding[];
  gap?: Gap;
}

/** Nothing shorter is masked. Stars that were there already pass for a mask, which errs towards doubt. */
const SHORTEST_MASK = "******";

const usageOf = (cost: Cost | undefined) => cost && { tokens: cost.tokens, usd: toUsd(cost.microUsd) };

/** What no erasure removes, which is enough for limits, budgets and the allow-list. */
function fieldsFromLeaf({ stage, tool, usage, facts = {} }: StepLeaf): JsonObject {
  if (stage === "decide") return { tool, args: {}, estimate: usageOf(facts.estimate) };
  if (stage === "act") return { tool, decision: facts.decision, ok: facts.ok, usage: usageOf(usage) };
  return { content: "", usage: usageOf(usage) };
}

function gapIn(stored: JsonObject | undefined): Gap | undefined {
  if (!stored) return "erased";
  if (storedAs(stored) === "none") return "notStored";
  return writeJson(stored).includes(SHORTEST_MASK) ? "masked" : undefined;
}

export const hasNoContent = ({ gap }: RecordedStep): boolean => gap === "erased" || gap === "notStored";

export function recordedStep(row: Pick<Entry, "leaf" | "content">): RecordedStep {
  const entry = decodeStep(row);
  const { leaf } = entry;
  const stored = entry.content ? withIntegersRestored(entry.content).step : undefined;
  const gap = gapIn(stored);
  const fields = gap === "erased" || gap === "notStored" ? { ...fieldsFromLeaf(leaf), ...stored } : stored;
  const step = { ...fields, id: leaf.step, run: leaf.run, stage: leaf.stage } as Step;
  // An SDK may have had its own id for a permit that it took over from the model proxy.
  if (step.stage === "act") step.decision = leaf.facts?.decision;
  return { entry, leaf, step, findings: findingsOf(entry), gap };
}
