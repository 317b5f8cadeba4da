import { z } from "zod";
import { nameField, noteField, plainNameField } from "../fields";
import { ACTIONS } from "../vocabulary";

/** In one policy. An agent has those of every layer. */
export const MAX_RULES = 200;
const MAX_TOOLS_PER_RULE = 200;
const MAX_EXPRESSION_LENGTH = 8000;

export const ruleSchema = z.strictObject({
  name: plainNameField,
  tools: z.array(nameField).min(1, "must name a tool. Leave it out for all tools.").max(MAX_TOOLS_PER_RULE).optional(),
  /** In CEL. validate-policy.ts checks it, so that a browser need not load the language. */
  require: z.string().max(MAX_EXPRESSION_LENGTH, `must be at most ${MAX_EXPRESSION_LENGTH} characters`),
  action: z.enum(ACTIONS).optional(),
  message: noteField.optional(),
});
export type Rule = z.infer<typeof ruleSchema>;

const rulesField = z
  .array(ruleSchema)
  .max(MAX_RULES)
  .superRefine((rules, context) => {
    for (const [index, { name }] of rules.entries()) {
      if (rules.findIndex((other) => other.name === name) < index)
        context.addIssue({ code: "custom", path: [index, "name"], message: "is the name of an earlier rule" });
    }
  });

export const ruleSettings = { policy: { rules: rulesField.optional() } };
