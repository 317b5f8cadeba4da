// A message of Amazon Bedrock's Converse, where each block is named by its one field.
import { isObject, type Json, type JsonObject } from "@/lib/base/json";
import { textIn } from "./content";
import type { Item, MessageFormat } from "./item";
import { itemsOfContent, nameIn, resultIn, speakerOf } from "./reading";

const OWN_BLOCKS = ["toolUse", "toolResult", "reasoningContent", "guardContent", "citationsContent", "cachePoint"];
const MEDIA = ["image", "video", "audio", "document"];
const UNREAD_FIELDS = new Set(["bytes", "signature", "redactedContent", "format", "cachePoint", "citations"]);

/** Every text in a block, so that a kind that is new carries none past the checks. */
function wordsIn(value: Json | undefined): string {
  if (typeof value !== "object" || value === null) return typeof value === "string" ? value : "";
  const fields = Object.entries(value).filter(([field]) => !UNREAD_FIELDS.has(field));
  return textIn(fields.map(([field, inner]) => (field === "json" ? textIn([inner ?? ""]) : wordsIn(inner))));
}

function resultOf({ toolUseId, content, status }: JsonObject): Item {
  const [only, ...others] = [content].flat();
  const output = isObject(only) && "json" in only && others.length === 0 ? only.json : wordsIn(content);
  return resultIn({ content: output, status }, toolUseId);
}

function itemOf(block: JsonObject, speaker: ReturnType<typeof speakerOf>): Item {
  const { toolUse: call, toolResult, reasoningContent } = block;
  if (isObject(toolResult)) return resultOf(toolResult);
  if (isObject(call) && speaker === "assistant")
    return { kind: "call", id: nameIn(call.toolUseId), tool: nameIn(call.name), args: call.input ?? {} };
  return { kind: reasoningContent && speaker === "assistant" ? "reasoning" : speaker, text: wordsIn(block) };
}

const isOwn = (block: Json | undefined): boolean =>
  isObject(block) && !("type" in block) && [...OWN_BLOCKS, ...MEDIA].some((field) => isObject(block[field]));

export const bedrock: MessageFormat = {
  // A message of words alone reads the same as one of Chat Completions.
  recognises: ({ role, content }) => role !== "tool" && Array.isArray(content) && content.some(isOwn),
  read: (message) =>
    itemsOfContent(speakerOf(message), message.content, (block) =>
      "text" in block ? undefined : itemOf(block, speakerOf(message)),
    ),
};
