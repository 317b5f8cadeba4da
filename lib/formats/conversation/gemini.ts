// A `Content` of Gemini.
import { isObject, type Json, type JsonObject } from "@/lib/base/json";
import { toolFailed } from "@/lib/rules/tool-failure";
import { textIn } from "./content";
import type { Item, MessageFormat, ToolCall, ToolResult } from "./item";
import { isGiven, nameIn, otherFields } from "./reading";

const CODE_TOOL = "code_execution";

/** Gemini takes each field in two spellings. */
export const camelCase = (field: string): string => field.replaceAll(/_([a-z])/g, (_, first) => first.toUpperCase());

/** Fields of a part that hold no words: pictures, sound and files, and notes about them. */
const UNREAD_FIELD = /^(?:inlineData|fileData|thought|thoughtSignature|media(?:Resolution|Processing)|\w+Metadata)$/;

const callOf = (id: Json | undefined, tool: string, args: Json | undefined): ToolCall => ({
  kind: "call",
  id: nameIn(id),
  tool,
  args: args ?? {},
});

/** A `response` must be an object, so clients put any other output in a field of one. */
function resultOf(id: Json | undefined, tool: string, response: Json | undefined): ToolResult {
  const fields = isObject(response) ? response : { output: response };
  const [only, ...others] = Object.keys(fields).filter((field) => field !== "name" || fields.name !== tool);
  const isWrapped = others.length === 0 && /^(?:output|result|content|error)$/.test(only ?? "");
  const output = (isWrapped ? fields[only ?? ""] : fields) ?? "";
  return {
    kind: "result",
    callId: nameIn(id) || tool,
    tool,
    output,
    failed: toolFailed({ error: fields.error, output }),
  };
}

type Reading = (value: JsonObject, isModels: boolean) => ToolCall | ToolResult;

/** Only the model's turn holds what Google ran. Anywhere else it is the client's, and is checked. */
const TOOL_FIELDS = new Map(
  Object.entries<Reading>({
    functionCall: ({ id, name, args }) => callOf(id, nameIn(name), args),
    functionResponse: ({ id, name, response, willContinue, will_continue }) => ({
      ...resultOf(id, nameIn(name), response),
      running: (willContinue ?? will_continue) === true,
    }),
    executableCode: ({ id, ...code }, byProvider) => ({ ...callOf(id, CODE_TOOL, code), byProvider }),
    codeExecutionResult: ({ id, outcome, output }, byProvider) => ({
      ...resultOf(id, CODE_TOOL, {
        output,
        ...(outcome !== undefined && outcome !== "OUTCOME_OK" && { error: outcome }),
      }),
      byProvider,
    }),
    toolCall: ({ id, toolType, args }, byProvider) => ({ ...callOf(id, nameIn(toolType) || "tool", args), byProvider }),
    toolResponse: ({ id, toolType, response }, byProvider) => ({
      ...resultOf(id, nameIn(toolType) || "tool", response),
      byProvider,
    }),
  }),
);

export const isKnownField = (field: string): boolean =>
  field === "text" || field === "audioTranscription" || TOOL_FIELDS.has(field) || UNREAD_FIELD.test(field);

/** A part should hold one thing. All that it holds is read, and a field that is not known counts as words. */
function itemsOfPart(part: JsonObject, speaker: "system" | "user" | "assistant"): Item[] {
  const isModels = speaker === "assistant";
  return Object.entries(part).flatMap(([given, value]): Item[] => {
    const field = camelCase(given);
    if (!isGiven(value) || UNREAD_FIELD.test(field)) return [];
    const item = isObject(value) ? TOOL_FIELDS.get(field)?.(value, isModels) : undefined;
    if (!item || (item.kind === "call" && !isModels))
      return [{ kind: isModels && part.thought ? "reasoning" : speaker, text: textIn(value) }];
    const mark = nameIn(part.thoughtSignature ?? part.thought_signature);
    return [item.kind === "call" && mark ? { ...item, mark } : item];
  });
}

const partsOf = ({ parts }: JsonObject): Json[] => [parts].flat().filter(isGiven);

export const gemini: MessageFormat = {
  // Other formats have `parts` too, and give each a `type`.
  recognises: (message) =>
    !message.content &&
    Object.keys(otherFields(message) ?? {}).join() === "parts" &&
    partsOf(message).length > 0 &&
    partsOf(message).every((part) => isObject(part) && Object.keys(part).map(camelCase).every(isKnownField)),
  read(message) {
    const { role } = message;
    const speaker = role === "model" || role === "assistant" ? "assistant" : role === "system" ? role : "user";
    const items: Item[] = [];
    for (const item of partsOf(message).flatMap((part) =>
      itemsOfPart(isObject(part) ? part : { text: part }, speaker),
    )) {
      const last = items.at(-1);
      // The model's text may be split in mid-sentence.
      if (last && "text" in last && "text" in item && last.kind === item.kind)
        last.text += (speaker === "assistant" ? "" : "\n") + item.text;
      else items.push(item);
    }
    return items.length > 0 ? items : [{ kind: speaker, text: "" }];
  },
};
