// What a content block of Anthropic Messages may hold.
import { z } from "zod";
import { jsonField } from "@/lib/rules/fields";
import { optionalText } from "./protocol";
import { unknownKind } from "./reply";

export const blockSchema = z
  .object({
    type: z.string(),
    text: optionalText,
    id: optionalText,
    name: optionalText,
    toolset_name: optionalText,
    tool_use_id: optionalText,
  })
  .catchall(jsonField.optional());
export type Block = z.output<typeof blockSchema>;

/** What no client runs: words, notes, and the calls and results of tools that Anthropic runs itself. */
const INERT_BLOCKS = new Set([
  "text",
  "thinking",
  "redacted_thinking",
  "compaction",
  "fallback",
  "container_upload",
  "server_tool_use",
  "mcp_tool_use",
  "mcp_tool_listing",
]);

export const isCall = ({ type }: Block): boolean => type === "tool_use";

export function checkBlock(block: Block): void {
  if (!isCall(block) && !INERT_BLOCKS.has(block.type) && !block.type.endsWith("tool_result"))
    throw unknownKind("content block", block.type);
}
