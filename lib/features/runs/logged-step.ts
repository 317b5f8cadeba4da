// A step of the ledger, as a conversation's log of calls takes it.
import type { JsonObject } from "@/lib/base/json";
import { lacksContent } from "@/lib/formats/traces/trace-steps";
import type { LoggedStep } from "@/lib/rules/run/call-log";
import { lostTexts, type StepTexts, sentTexts, storedTexts } from "@/lib/rules/run/step-texts";
import type { Step } from "@/lib/rules/step";
import { historyKeysOf } from "./shared-history";
import type { StepEntry, StepLeaf } from "./step-entry";
import { fieldsAsSent } from "./step-view";
import type { Turn } from "./store";

export function loggedStep(leaf: StepLeaf, turn: Turn, texts: StepTexts): LoggedStep {
  const {
    seq,
    runId,
    agent,
    run,
    step,
    stage,
    outcome,
    tool,
    facts: { decision, ok, mayHaveRun, repeats } = {},
  } = leaf;
  return {
    seq,
    runId,
    agent,
    run,
    step,
    stage,
    outcome,
    tool,
    decision,
    ok,
    mayHaveRun,
    repeats,
    turns: historyKeysOf(turn),
    texts,
  };
}

/** `stored` is what the ledger is to keep of it. */
export const textsAsSent = (step: Step, stored: JsonObject): StepTexts =>
  lacksContent(step) ? lostTexts(step.stage, "notStored") : sentTexts(step, stored);

export function textsInLedger({ leaf: { step: id, stage }, content }: StepEntry): StepTexts {
  const stored: JsonObject | undefined = content ? fieldsAsSent(content) : undefined;
  const isUncaptured = lacksContent({ ...stored, id, stage } as Step);
  return isUncaptured ? lostTexts(stage, "notStored") : storedTexts(stage, stored);
}

/**
 * A traced call gets no permit, and a replayed one comes on an admin's word, so both are judged as of when they were
 * made. Any other is judged now, whatever its agent says.
 */
export const timeOfCall = (
  { calledAt }: { calledAt?: unknown },
  isTracedOrReplayed: boolean | undefined,
  now: number,
): number => (isTracedOrReplayed && typeof calledAt === "number" && calledAt > 0 ? calledAt : now);
