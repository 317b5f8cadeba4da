// What an item of OpenAI Responses may hold.
import { z } from "zod";
import { CLIENT_CALLS, isOutput } from "@/lib/formats/conversation/responses";
import { jsonField } from "@/lib/rules/fields";
import { optionalText } from "./protocol";
import { checkParts, unknownKind } from "./reply";

export const itemSchema = z
  .object({
    type: optionalText,
    role: optionalText,
    id: optionalText,
    call_id: optionalText,
    name: optionalText,
    namespace: optionalText,
    server_label: optionalText,
    approval_request_id: optionalText,
  })
  .catchall(jsonField.optional());
export type ResponseItem = z.output<typeof itemSchema>;

/** What no client runs: words, notes, and the calls of tools that only OpenAI runs. */
const INERT_ITEMS = new Set([
  "message",
  "agent_message",
  "reasoning",
  "reasoning_deadline",
  "current_time_reminder",
  "compaction",
  "additional_tools",
  "clock_call",
  "code_interpreter_call",
  "file_search_call",
  "image_generation_call",
  "mcp_approval_response",
  "mcp_call",
  "mcp_list_tools",
  "multi_agent_call",
  "program",
  "web_search_call",
]);

export function checkItem(item: ResponseItem): void {
  const type = item.type ?? "";
  if (!CLIENT_CALLS.has(type) && !INERT_ITEMS.has(type) && !isOutput(item)) throw unknownKind("item", item.type);
  if (type === "message") checkParts(item.content);
}
