import { z } from "zod";
import { texts } from "@/lib/base/answer-fields";

export const draftedRuleSchema = z.object({
  rule: z.object({
    name: z.string(),
    tools: texts,
    require: z.string(),
    action: z.literal("shadow"),
    message: z.string().describe("The rule in plain words."),
  }),
  calls: z.int().describe("The calls of its tools that kept it. None broke it."),
  runs: z.int().describe("The conversations in which they were made."),
});
export type DraftedRule = z.infer<typeof draftedRuleSchema>;
