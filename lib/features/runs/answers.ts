import { z } from "zod";
import { epochMs, seq } from "@/lib/base/answer-fields";
import { findingSchema, manifestSchema } from "@/lib/rules/answers";
import { OUTCOMES, REASONS } from "@/lib/rules/vocabulary";

export const stepAnswerSchema = z.object({
  outcome: z.enum(OUTCOMES),
  reason: z.enum(REASONS).optional(),
  message: z.string(),
  seq,
  findings: z.array(findingSchema),
  review: z.string().optional(),
  manifest: manifestSchema.optional(),
  halt: z.object({ id: z.string(), drill: z.boolean() }).optional().describe("With `kill_switch`: which halt."),
  mode: z.enum(["enforce", "watch"]).optional(),
  spent: z
    .literal(true)
    .optional()
    .describe("This `decide` was sent before, and will yield no new permit for this start."),
  interruptible: z.literal(false).optional().describe("The policy says that a halt lets this tool finish."),
});
export type StepAnswer = z.infer<typeof stepAnswerSchema>;

const runName = z.object({ agent: z.string(), run: z.string() });

export const listedRunSchema = runName.extend({
  id: seq,
  state: z.enum(["open", "held", "halted"]).describe("No run says that it is over, so one that nothing stops is open."),
  outcome: z.enum(OUTCOMES).describe("The gravest so far."),
  parent: runName.optional(),
  conversation: z.string().optional(),
  startedAt: epochMs,
  lastAt: epochMs,
});
export type ListedRun = z.infer<typeof listedRunSchema>;
