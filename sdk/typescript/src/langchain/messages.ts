// How LangChain's messages are read.
import { AIMessage, type BaseMessage, ToolMessage } from "@langchain/core/messages";
import type { Author, Item } from "../adapter/reading.js";
import { type Reply, withoutMedia } from "../adapter/reply.js";
import { writeJson } from "../json.js";

/** `includeAgentName: "inline"` puts this around what an agent wrote. */
const INLINE_NAME = /^<name>[^<]*<\/name><content>(.*)<\/content>$/s;
const PROVIDERS_RESULT = /_tool_result$|^server_tool_call_result$/;

export const wordsOf = ({ text }: BaseMessage): string => INLINE_NAME.exec(text)?.[1] ?? text;

export function resultOf({ content, text }: ToolMessage): string | object {
  const isText = typeof content === "string" || content.every(({ type }) => type === "text");
  return isText ? text : (withoutMedia(content) as object);
}

export function itemsOf(message: BaseMessage, author?: Author): Item[] {
  const { text } = message;
  if (ToolMessage.isInstance(message))
    return [{ role: "tool", content: resultOf(message), text, callId: message.tool_call_id }];
  if (AIMessage.isInstance(message))
    return [
      { role: "assistant", content: author ? wordsOf(message) : text, author },
      ...(message.tool_calls ?? []).map(
        ({ id = "", name, args }): Item => ({ role: "call", id, tool: name, args: writeJson(args) }),
      ),
    ];
  const role = "role" in message ? message.role : message.type;
  return [{ role: role === "system" || role === "assistant" ? role : "user", content: text }];
}

/** Takes in a whole reply, in place of any parts of it. */
export function fill(reply: Reply, message: AIMessage): void {
  const { tool_calls = [], invalid_tool_calls = [], usage_metadata: used, response_metadata: about } = message;
  reply.text = message.text;
  reply.inputs.clear();
  reply.calls.length = reply.found.length = 0;
  for (const [at, { id, name = "", args }] of [...tool_calls, ...invalid_tool_calls].entries())
    reply.addCall(id || String(at), name, JSON.stringify(args ?? ""));
  // OpenAI's integration keeps what its own tools found outside the content.
  const blocks = [message.content, message.additional_kwargs.tool_outputs].flat().map((block) => Object(block));
  for (const block of blocks)
    if (PROVIDERS_RESULT.test(block.type)) reply.addFound(block);
    else if (/_call$/.test(block.type) && (block.results ?? block.outputs ?? block.output))
      reply.addFound(block.results ?? block.outputs ?? block.output);
  const model = about.model_name ?? about.model;
  if (typeof model === "string" && model !== "") reply.model = model;
  reply.used = {
    inputTokens: used?.input_tokens,
    outputTokens: used?.output_tokens,
    tokens: used?.total_tokens,
    cacheReadTokens: used?.input_token_details?.cache_read,
    cacheWriteTokens: used?.input_token_details?.cache_creation,
  };
}
