// A message of Anthropic Messages.
import { isObject, type JsonObject } from "@/lib/base/json";
import { textIn, typeOf } from "./content";
import type { Item, MessageFormat, ToolCall, ToolResult } from "./item";
import { itemsOfContent, nameIn, resultIn, speakerOf, toolName } from "./reading";

export const anthropicCall = ({ type, id, toolset_name, name, input }: JsonObject): ToolCall => ({
  kind: "call",
  id: nameIn(id),
  tool: toolName(toolset_name, name),
  args: input ?? {},
  byProvider: type !== "tool_use",
});

function resultOf(block: JsonObject): ToolResult | undefined {
  if (!typeOf(block).endsWith("tool_result")) return undefined;
  return { ...resultIn(block, block.tool_use_id), running: block.status === "running" };
}

function itemOfModel(block: JsonObject): Item | undefined {
  const [type, result] = [typeOf(block), resultOf(block)];
  if (type === "text") return undefined;
  if (type.endsWith("tool_use")) return anthropicCall(block);
  if (type === "mcp_tool_listing") return { ...resultIn(block, type), byProvider: true };
  return result ? { ...result, byProvider: true } : { kind: "note", text: textIn(block) };
}

const OWN_BLOCK = /(?:tool_use|tool_result|^compaction|^mcp_tool_listing)$/;

export const anthropic: MessageFormat = {
  // A message of words alone reads the same as one of Chat Completions.
  recognises: ({ role, content, tool_calls }) =>
    (role === "user" || role === "assistant") &&
    [tool_calls ?? []].flat().length === 0 &&
    [content].flat().some((block) => isObject(block) && OWN_BLOCK.test(typeOf(block))),
  read: (message) =>
    itemsOfContent(speakerOf(message), message.content, message.role === "assistant" ? itemOfModel : resultOf),
};
