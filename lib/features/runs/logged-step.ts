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

/** A call from a trace or a transcript is judged as of when it was made. One that is yet to be made is judged now. */
export const timeOfCall = (
  { calledAt, fromTranscript }: { calledAt?: unknown; fromTranscript?: unknown },
  isTraced: boolean,
  now: number,
): number => ((isTraced || fromTranscript) && typeof calledAt === "number" && calledAt > 0 ? calledAt : now);
