// How the items of a conversation become steps, for audits, replays and every adapter.
import { type Json, textOf } from "@/lib/base/json";
import { parse } from "@/lib/base/parse";
import { invalid } from "@/lib/base/problem";
import { MAX_NESTING, parseJson } from "@/lib/base/wire/body";
import { type Step, type StepInput, stepSchema } from "@/lib/rules/step";
import { piecesOf } from "@/lib/rules/text/cut";
import type { ToolCall, ToolResult, Words } from "./item";

/** Longer text is observed in pieces, so that all of it is checked and no step passes the limit on a body. */
const MAX_STEP_CHARS = 1_000_000;
const OVERLAP_CHARS = 2000;
/** An error quotes this much of the output, and is stored with the output's masks. */
const MAX_ERROR_CHARS = 2000;

type Unplaced<Each> = Each extends unknown ? Omit<Each, "run" | "instance" | "parentRun" | "parentToken"> : never;
/** A step that has yet to be placed in a run. */
export type StepFields = Unplaced<StepInput>;
export type Observation = Extract<StepFields, { stage: "observe" }> & { content: string };

/** None for an empty text. */
export function observationsOf(id: string, text: string, channel: string): Observation[] {
  const source = { kind: channel === "system" ? "SELF" : "EXTERNAL", channel } as const;
  return piecesOf(text, MAX_STEP_CHARS, OVERLAP_CHARS).map((content, at) => ({
    id: at === 0 ? id : `${id}_${at}`,
    stage: "observe",
    content,
    source,
  }));
}

/** The model answers the user only in a reply with no call to come. */
export const stageOfReply = (text: string, { callsTool }: { callsTool: boolean }) =>
  callsTool || text === "" ? "orient" : "respond";

export function wordSteps(id: string, { kind, text }: Words, reply = { callsTool: false }): StepFields[] {
  // A message of images alone still starts its run, and meets the budgets and its parent's halts.
  if (kind === "user" || kind === "system") return observationsOf(id, text || "[A message with no text]", kind);
  return [{ id, stage: kind === "assistant" ? stageOfReply(text, reply) : "orient", content: text }];
}

/** What a `decide` asks for. Arguments that no step could carry as JSON stay text, for the tool's schema to judge. */
export function decisionOn({ tool, args }: Pick<ToolCall, "tool" | "args">): { tool: string; args: Json } {
  if (typeof args !== "string") return { tool, args };
  try {
    return { tool, args: args.trim() === "" ? {} : (parseJson(Buffer.from(args)) as Json) };
  } catch {
    return { tool, args };
  }
}

type Outcome = Pick<ToolResult, "output" | "failed" | "running">;

/** What an `act` tells, and the observations that hold the rest of an output too long for it. */
export function reportOn(id: string, { output, failed }: Outcome) {
  const text = textOf(output);
  const message =
    failed && (text.slice(0, MAX_ERROR_CHARS).trim() ? text.slice(0, MAX_ERROR_CHARS) : "The tool failed.");
  const [first, ...rest] = text.length > MAX_STEP_CHARS ? observationsOf(id, text, "tool") : [];
  const error = message ? ({ layer: "tool", message } as const) : undefined;
  return { report: { ok: !failed, output: first?.content ?? output, error }, rest };
}

/** The permit that a result answers, or, where Checksix never saw one, the call. */
export type Cause = { decision: string } | { tool: string; args: Json };

/** An `act`. A result that ends no known call is an observation. */
export function resultSteps(id: string, result: Outcome, cause?: Cause): StepFields[] {
  if (result.running) return observationsOf(id, textOf(result.output) || "[The tool is still running]", "tool");
  if (!cause) return observationsOf(id, textOf(result.output), "tool");
  const { report, rest } = reportOn(id, result);
  return [{ id, stage: "act", ...cause, ...report }, ...rest];
}

const nestsWithin = (value: unknown, levels: number): boolean =>
  typeof value !== "object" ||
  value === null ||
  (levels > 0 && Object.values(value).every((item) => nestsWithin(item, levels - 1)));

/** Holds what came from a file or a trace to the limits on a step that is sent. */
export function stepOf(fields: object): Step {
  if (!nestsWithin(fields, MAX_NESTING)) throw invalid("", `is nested more than ${MAX_NESTING} levels deep`);
  return parse(stepSchema, fields);
}
