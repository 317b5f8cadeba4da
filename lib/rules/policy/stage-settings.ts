import { z } from "zod";
import { tokensField, usdField } from "../fields";

export const DEFAULT_PERMIT_TIMEOUT_MS = 15 * 60_000;
const MAX_PERMIT_TIMEOUT_MS = 7 * 24 * 3_600_000;

const budgetSchema = z.strictObject({
  tokens: tokensField.optional(),
  usd: usdField.optional(),
  toolCalls: z.int().min(0).optional(),
});
export type Budget = z.infer<typeof budgetSchema>;

export const stageSettings = {
  policy: {
    budget: budgetSchema.optional(),
    permitTimeoutMs: z.int().min(1000).max(MAX_PERMIT_TIMEOUT_MS).optional(),
  },
  tool: { readOnly: z.boolean().optional() },
};
