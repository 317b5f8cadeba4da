// How what an agent was given becomes steps, for the model proxy and the hooks alike.
import { type Json, textOf } from "@/lib/base/json";
import { piecesOf } from "@/lib/rules/text/cut";
import type { StepInput } from "@/lib/rules/step";

type Unplaced<Step> = Step extends unknown ? Omit<Step, "run" | "instance" | "parentRun" | "parentToken"> : never;
export type StepFields = Unplaced<StepInput>;

/** Longer text is observed in pieces, so that all of it is checked and no step passes the limit on a body. */
export const MAX_STEP_CHARS = 1_000_000;
const OVERLAP_CHARS = 2000;
/** An error quotes this much of the output, and is stored with the output's masks. */
export const MAX_ERROR_CHARS = 2000;

type Observation = Extract<StepFields, { stage: "observe" }>;

export const stepTexts = (text: string): string[] => piecesOf(text, MAX_STEP_CHARS, OVERLAP_CHARS);

/** A message of images alone still starts its run, and meets the budgets and its parent's halts. */
export const promptSteps = (id: string, text: string): StepFields[] =>
  observationsOf(id, text || "[A message with no text]", "user");

export function observationsOf(id: string, text: string, channel: string): Observation[] {
  const source = { kind: "EXTERNAL", channel } as const;
  return stepTexts(text).map((content, at) => ({
    id: at === 0 ? id : `${id}.${at}`,
    stage: "observe",
    content,
    source,
  }));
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
  const [first, ...rest] = observationsOf(id, text, "tool");
  return [{ ...act, output: first?.content }, ...rest];
}
