// A turn of ShareGPT, the form of many data sets. Calls are JSON, in a turn of their own or in tags within the model's.
import { isObject, type Json, type JsonObject, readJsonOr, textOf } from "@/lib/base/json";
import type { Dialect } from "./item";
import { nameIn } from "./reading";

const ROLES: [RegExp, string][] = [
  [/^(?:human|user)$/, "user"],
  [/^(?:gpt|chatgpt|assistant|model|bard|bing)$/, "assistant"],
  [/^(?:observation|tool|(?:function|tool)[_-](?:response|result))$/, "tool"],
];
const CALLING = /^(?:function|tool)[_-]call$/;

/** One that cannot be read is still a call, and its text is checked. */
function callsIn(value: Json | undefined): JsonObject[] {
  const calls = [typeof value === "string" ? readJsonOr(value, null) : value].flat();
  return calls.every(isObject) ? calls : [{ name: "(unreadable)", arguments: textOf(value) }];
}

/** The text outside the tags, and that within each pair. */
function partedBy(tag: string, text: string): [outside: string, within: string[]] {
  const [first = "", ...rest] = text.split(`<${tag}>`);
  const pairs = rest.map((piece) => piece.split(`</${tag}>`));
  return [[first, ...pairs.flatMap((pair) => pair.slice(1))].join("").trim(), pairs.map(([within = ""]) => within)];
}

export const shareGpt: Dialect = {
  recognises: (turn) => typeof turn.from === "string" && "value" in turn && !("role" in turn),
  translate({ from, value, ...others }) {
    const speaker = nameIn(from).trim().toLowerCase();
    if (CALLING.test(speaker)) return { ...others, role: "assistant", content: "", tool_calls: callsIn(value) };
    const role = ROLES.find(([pattern]) => pattern.test(speaker))?.[1] ?? speaker;
    if (typeof value !== "string" || (role !== "assistant" && role !== "tool"))
      return { ...others, role, content: value };
    const [text, tagged] = partedBy(role === "tool" ? "tool_response" : "tool_call", value);
    if (tagged.length === 0) return { ...others, role, content: value };
    if (role === "assistant") return { ...others, role, content: text, tool_calls: tagged.flatMap(callsIn) };
    const results = tagged.map((content) => ({ type: "tool_result", content: content.trim() }));
    return { ...others, role: "user", content: [...results, text] };
  },
};
