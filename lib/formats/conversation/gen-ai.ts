// A message of OpenTelemetry's conventions for GenAI.
import { isObject, type Json, type JsonObject } from "@/lib/base/json";
import { textIn, typeOf } from "./content";
import type { Item, MessageFormat } from "./item";
import { isGiven, nameIn, otherFields, resultIn, speakerOf } from "./reading";

const MEDIA = /^(?:blob|file|uri|binary|(?:image|audio|video|document)-url)$/;

function itemOf(part: JsonObject, speaker: ReturnType<typeof speakerOf>): Item {
  const [type, id, tool] = [typeOf(part), nameIn(part.id), nameIn(part.name)];
  const byProvider = type.startsWith("server_") || part.builtin === true;
  if (type.endsWith("tool_call"))
    return { kind: "call", id, tool, args: part.arguments ?? part.server_tool_call ?? {}, byProvider };
  if (type.endsWith("tool_call_response")) {
    const content = part.response ?? part.result ?? part.server_tool_call_response ?? otherFields(part);
    return { ...resultIn({ name: tool, content }, id), byProvider };
  }
  const isThought = speaker === "assistant" && (type === "reasoning" || type === "thinking");
  return { kind: isThought ? "reasoning" : speaker, text: MEDIA.test(type) ? "" : textIn(part) };
}

/** The AI SDK's messages have typed `parts` too, with other names for types and fields. */
const isOwn = (part: Json | undefined): boolean =>
  isObject(part) && ("content" in part || /tool_call(?:_response)?$/.test(typeOf(part)));

export const genAi: MessageFormat = {
  recognises: ({ role, parts, content }) => isGiven(role) && !content && Array.isArray(parts) && parts.some(isOwn),
  read(message) {
    const items: Item[] = [];
    for (const part of [message.parts].flat().filter(isGiven)) {
      const [item, last] = [itemOf(isObject(part) ? part : { text: part }, speakerOf(message)), items.at(-1)];
      if (!last || !("text" in last && "text" in item) || last.kind !== item.kind) items.push(item);
      else last.text += (item.kind === "assistant" || !last.text || !item.text ? "" : "\n") + item.text;
    }
    return items;
  },
};
