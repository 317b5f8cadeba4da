import { z } from "zod";
import { seq } from "@/lib/base/answer-fields";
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
  interruptible: z.literal(false).optional().describe("The policy says that a halt lets this tool finish."),
});
export type StepAnswer = z.infer<typeof stepAnswerSchema>;
