// What the readers of the formats share.
import { isObject, type Json, type JsonObject, textOf, writeJson } from "@/lib/base/json";
import { toolFailed } from "@/lib/rules/tool-failure";
import { textIn, typeOf } from "./content";
import type { Item, ToolResult } from "./item";

export const isGiven = (value: Json | undefined): value is Json =>
  value !== undefined && value !== null && value !== "";

/** Empty if the value is no name. */
export const nameIn = (value: Json | undefined): string =>
  typeof value === "string" || typeof value === "number" || typeof value === "bigint" ? String(value) : "";

/** Allowing `delete` must not allow the `delete` of `billing`. */
export const toolName = (namespace: Json | undefined, name: Json | undefined): string =>
  nameIn(namespace) && nameIn(name) ? `${namespace}.${name}` : nameIn(name);

export const RESULT_FIELDS = ["content", "output", "outputs", "results", "result", "tools"];
/** The fields that say which call an object is about and how it went. */
const LABEL = /^(?:type|role|name|status|ok|is_?error|requestor|timestamp|turn_idx|cache_control|(?:\w+_)?id)$/i;
const KNOWN_FIELDS = new Set([
  ...RESULT_FIELDS,
  ...["model", "usage", "cost", "error", "namespace", "toolset_name", "server_label", "execution"],
]);

/** What an object holds under names of its own, such as the `code` of a `code_interpreter_call`. */
export function otherFields(holder: JsonObject): JsonObject | undefined {
  const others = Object.entries(holder).filter(
    ([field, value]) => value !== null && !LABEL.test(field) && !KNOWN_FIELDS.has(field),
  );
  return others.length > 0 ? Object.fromEntries(others) : undefined;
}

/** The kinds of content that a provider wraps a result in. Any other `type` is part of the tool's own data. */
const WRAPPER = /^(?:computer_screenshot|\w*(?:search|fetch|execution)_result)$/;
const PART = /^(?:(?:input_|output_)?(?:text|image|audio|file)|image_url|document|resource)$/;
const hasType = (pattern: RegExp) => (value: Json) => isObject(value) && pattern.test(typeOf(value));

/** The text of a result that is a list of parts. A tool's own data stays JSON, for its schema to judge. */
function outputIn(value: Json): Json {
  const isWrapped = [value].flat().some(hasType(WRAPPER)) || (Array.isArray(value) && value.some(hasType(PART)));
  return isWrapped ? textIn(value) : value;
}

/** `envelope` is the message, block or item that a result comes in. `fallback` is for one with none of the usual fields. */
export function resultIn(
  envelope: JsonObject,
  id: Json | undefined,
  fallback = () => ("content" in envelope ? undefined : otherFields(envelope)),
): ToolResult {
  const error = typeof envelope.error === "boolean" ? undefined : envelope.error;
  // The model reads the definitions of tools as it would any text.
  const fields: JsonObject = { ...envelope, tools: envelope.tools && writeJson(envelope.tools) };
  const given = [...RESULT_FIELDS.map((field) => fields[field]), envelope.structuredContent, error];
  const outputs = given.filter(isGiven).map(outputIn);
  const output = outputs.length > 1 ? outputs.map(textOf).join("\n") : (outputs[0] ?? fallback() ?? "");
  const tool = nameIn(envelope.name);
  return { kind: "result", callId: nameIn(id) || tool, tool, output, failed: toolFailed(envelope) };
}

export const reasoningIn = (part: Json): Item => ({
  kind: "reasoning",
  text: textIn(isObject(part) ? [part.thinking ?? part.text ?? "", part.summary ?? "", part.content ?? ""] : part),
});

/** Any other role counts as the user's, so that its words are checked. */
export const speakerOf = ({ role }: JsonObject) =>
  role === "assistant" ? role : role === "system" || role === "developer" ? "system" : "user";

/** The items of a message's content, in order. `readPart` takes the parts that are not the speaker's words. */
export function itemsOfContent(
  kind: "system" | "user" | "assistant",
  content: Json | undefined,
  readPart: (part: JsonObject) => Item | undefined = () => undefined,
): Item[] {
  const items: Item[] = [];
  // Clients show the model's text as one, and it may be split in mid-sentence for a citation.
  const separator = kind === "assistant" ? "" : "\n";
  for (const part of [content].flat().filter(isGiven)) {
    const isThought = kind === "assistant" && hasType(/^(?:thinking|reasoning)$/)(part);
    const item = isThought ? reasoningIn(part) : isObject(part) ? readPart(part) : undefined;
    const [last, text] = [items.at(-1), item ? "" : textIn(part)];
    if (item || last?.kind !== kind) items.push(item ?? { kind, text });
    else last.text += last.text && text ? separator + text : text;
  }
  return items.length > 0 ? items : [{ kind, text: "" }];
}
