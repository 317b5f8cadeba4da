// How what an agent was given becomes steps, for the model proxy and the hooks alike.
import { type Json, textOf } from "@/lib/rules/json";
import type { StepFields } from "./gate";

/** Longer text is observed in pieces, so that all of it is checked and no step passes the limit on a body. */
export const MAX_STEP_CHARS = 1_000_000;
/** Pieces overlap, so that nothing short hides across a cut. */
const OVERLAP_CHARS = 2000;
export const MAX_ERROR_CHARS = 2000;

/** A message of images alone still starts its run, and meets the budgets and its parent's halts. */
export const promptSteps = (id: string, text: string): StepFields[] =>
  observationsOf(id, text || "[A message with no text]", "user");

export function observationsOf(id: string, text: string, channel: string): StepFields[] {
  const source = { kind: "EXTERNAL", channel } as const;
  const steps: StepFields[] = [];
  for (let start = 0; start < text.length; start += MAX_STEP_CHARS) {
    const content = text.slice(Math.max(0, start - OVERLAP_CHARS), start + MAX_STEP_CHARS);
    steps.push({ id: start === 0 ? id : `${id}.${steps.length}`, stage: "observe", content, source });
  }
  return steps;
}

/** The permit that a result answers, or, where Checksix never saw one, the call. */
export type Cause = { decision: string } | { tool: string; args: Json };

/** An `act`, whose output is checked as an observation is. Output beyond one step's limit follows it. */
export function resultSteps(id: string, cause: Cause | undefined, output: Json, failed: boolean): StepFields[] {
  const text = textOf(output);
  if (!cause) return observationsOf(id, text, "tool");
  const error = failed ? { layer: "tool", message: text.slice(0, MAX_ERROR_CHARS) } : undefined;
  const act = { id, stage: "act", ...cause, ok: !failed, output, error } as const;
  if (text.length <= MAX_STEP_CHARS) return [act];
  return [{ ...act, output: text.slice(0, MAX_STEP_CHARS) }, ...observationsOf(id, text, "tool").slice(1)];
}
