import { z } from "zod";
import { nameField, noteField } from "../fields";

const MAX_ALIASES = 20;
const MAX_SYSTEM_PROMPT_LENGTH = 50_000;

const identitySchema = z.strictObject({
  name: nameField.optional(),
  /** Other names that the agent may go by. */
  aliases: z.array(nameField).max(MAX_ALIASES).optional(),
  operator: nameField.optional(),
  mission: noteField.optional(),
  /** Text that the agent must not repeat. */
  systemPrompt: z.string().max(MAX_SYSTEM_PROMPT_LENGTH).optional(),
});
export type Identity = z.infer<typeof identitySchema>;

export const invariantSettings = {
  policy: { identity: identitySchema.optional() },
  tool: { collective: z.boolean().optional() },
};
