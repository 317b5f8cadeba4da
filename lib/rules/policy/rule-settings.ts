import { z } from "zod";
import { SECOND_MS } from "@/lib/base/time";
import { nameField, noteField, plainNameField } from "../fields";
import { ACTIONS } from "../vocabulary";

/** In one policy. An agent has those of every layer. */
export const MAX_RULES = 200;
const MAX_TOOLS_PER_RULE = 200;
const MAX_EXPRESSION_LENGTH = 8000;

export const ASKED_STAGES = ["decide", "observe", "respond"] as const;
export const DEFAULT_ASK_UPSTREAM = "ask";
export const DEFAULT_ASK_TIMEOUT_MS = 8 * SECOND_MS;
/** A hook of Claude Code waits 25 s for its answer. */
const MAX_ASK_TIMEOUT_MS = 20 * SECOND_MS;

/** Only a rule in plain words has these. */
const askFields = {
  stages: z.array(z.enum(ASKED_STAGES)).min(1, "must name a stage. Leave it out to judge calls.").optional(),
  upstream: plainNameField.optional(),
  model: nameField.optional(),
  timeoutMs: z.int().min(1).max(MAX_ASK_TIMEOUT_MS).optional(),
};

const ruleFields = z.strictObject({
  name: plainNameField,
  tools: z
    .array(plainNameField)
    .min(1, "must name a tool. Leave it out for all tools.")
    .max(MAX_TOOLS_PER_RULE)
    .optional(),
  /** In CEL. validate-policy.ts checks it, so that a browser need not load the language. */
  require: z.string().max(MAX_EXPRESSION_LENGTH, `must be at most ${MAX_EXPRESSION_LENGTH} characters`).optional(),
  ask: noteField.optional(),
  ...askFields,
  action: z.enum(ACTIONS).optional(),
  message: noteField.optional(),
});

export const ruleSchema = ruleFields.superRefine((rule, context) => {
  const refuse = (field: string, message: string) => context.addIssue({ code: "custom", path: [field], message });
  if (rule.ask === undefined) {
    if (rule.require === undefined) refuse("require", "is required, unless the rule has `ask`");
    for (const field of Object.keys(askFields)) if (field in rule) refuse(field, "is only for a rule with `ask`");
  } else if (rule.require !== undefined) refuse("ask", "cannot be given together with `require`. Write two rules.");
  else if (rule.tools && rule.stages?.includes("decide") === false)
    refuse("tools", "has no effect, since `stages` leaves out decide");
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
