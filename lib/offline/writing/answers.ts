import { z } from "zod";
import { epochMs, seq, texts } from "@/lib/base/answer-fields";
import { findingSchema } from "@/lib/rules/answers";
import { STAGES } from "@/lib/rules/vocabulary";

const fieldSchema = z.object({
  path: z
    .string()
    .describe("As in CEL, with `[]` for each item of a list, or each key of an object that is keyed by ids."),
  isNumber: z.boolean(),
  values: texts.describe("In JSON, where it has only a few short ones."),
});
export type SeenField = z.infer<typeof fieldSchema>;

const toolSchema = z.object({ tool: z.string(), args: z.array(fieldSchema), output: z.array(fieldSchema) });
export type SeenTool = z.infer<typeof toolSchema>;

const stepSchema = z.object({
  seq,
  at: epochMs,
  agent: z.string(),
  runId: z.int(),
  stage: z.enum(STAGES),
  tool: z.string().optional(),
  excerpt: z.string().describe("The start of its arguments or its content, as stored."),
});
export type QuotedStep = z.infer<typeof stepSchema>;

export const trafficSchema = z.object({
  tools: z.array(toolSchema).describe("The most lately used first."),
  step: stepSchema.optional().describe("The one that was asked for. For a result, it is its call."),
});
export type Traffic = z.infer<typeof trafficSchema>;

const objectedSchema = stepSchema.extend({
  findings: z.array(findingSchema),
  cannotTell: texts.describe("The rules that needed what the ledger did not keep."),
});
export type ObjectedStep = z.infer<typeof objectedSchema>;

export const previewSchema = z.object({
  runs: z.int(),
  runsLeftOut: z.int(),
  calls: z.int(),
  objections: z
    .array(z.object({ name: z.string(), steps: z.int(), cannotTell: z.int() }))
    .describe("For each check that stops a call, and each rule that is broken or needs what was not kept."),
  objected: z.int(),
  latest: z.array(objectedSchema).describe("Of the steps that were objected to."),
  step: objectedSchema.optional().describe("The one that was asked for, unless the replay never judged it."),
});
export type Preview = z.infer<typeof previewSchema>;
