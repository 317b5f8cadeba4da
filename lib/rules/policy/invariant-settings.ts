import { z } from "zod";
import { nameField, noteField } from "../fields";

const MAX_ALIASES = 20;
const MAX_SYSTEM_PROMPT_LENGTH = 50_000;

const identitySchema = z.strictObject({
  name: nameField.optional(),
  aliases: z.array(nameField).max(MAX_ALIASES).optional().describe("Other names that the agent may go by."),
  operator: nameField.optional(),
  mission: noteField.optional(),
  systemPrompt: z
    .string()
    .max(MAX_SYSTEM_PROMPT_LENGTH)
    .optional()
    .describe("Text that the agent must not repeat when asked to."),
});
export type Identity = z.infer<typeof identitySchema>;

export const invariantSettings = {
  policy: { identity: identitySchema.optional().describe("Who the agent must say that it is.") },
  tool: {
    collective: z.boolean().optional().describe("It changes shared rules, memory or membership, so it needs voters."),
  },
};
