import { z } from "zod";
import { jsonField, MAX_LIST_LENGTH, nameField } from "@/lib/rules/fields";

const resultSchema = z.object({ tool_use_id: nameField, tool_response: jsonField.optional() });
/** A result as the model would read it. */
export type RenderedResult = z.output<typeof resultSchema>;

export const hookEventSchema = z.object({
  hook_event_name: z.string(),
  session_id: nameField,
  agent_id: z.string().nullish(),
  prompt: z.string().default(""),
  tool_name: nameField.optional(),
  tool_input: jsonField.default({}),
  tool_use_id: nameField.optional(),
  tool_response: jsonField.optional(),
  error: jsonField.optional(),
  invoked_by: z.string().nullish(),
  last_assistant_message: z.string().nullish(),
  background_tasks: z
    .array(z.object({ id: z.string() }))
    .max(MAX_LIST_LENGTH)
    .nullish(),
  tool_calls: z.array(resultSchema).default([]),
  /** The shim adds these three, from files that only its machine has. */
  mentioned_files: z.array(z.object({ path: z.string(), text: z.string() })).default([]),
  unread_results: z.array(resultSchema).default([]),
  command_was_read: z.boolean().default(false),
});
export type HookEvent = z.output<typeof hookEventSchema>;
