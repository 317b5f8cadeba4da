// What could come next in a rule, judged by the text before the caret and by real traffic.
import type { SeenField, SeenTool } from "@/lib/offline/writing/answers";
import { matchesGlob } from "@/lib/rules/policy/globs";

const MAX_OFFERED = 12;

export interface Completion {
  /** The end of the text, which an option replaces. */
  typed: string;
  options: string[];
  /** What follows an option, such as a closing quote. */
  closing?: string;
}

const VARIABLES = ["args", "calls", "user", "tool", "agent", "now"];
const MEMBERS = new Map([
  ["calls", ["exists(c, ", "all(c, ", "filter(c, ", "size()"]],
  ["user", ["matches(", "contains(", "startsWith("]],
  ["agent", ["name", "tags"]],
]);
const OF_CALL = ["tool", "args", "state", "output"];

function offer(typed: string, names: string[], closing?: string): Completion {
  const begun = (name: string) => name.toLowerCase().startsWith(typed.toLowerCase()) && (name !== typed || closing);
  return { typed, options: [...new Set(names)].filter(begun).slice(0, MAX_OFFERED), closing };
}

/** With no globs, those of every tool. */
export const fieldsOf = (seen: SeenTool[], globs: string[], part: "args" | "output"): SeenField[] =>
  seen
    .filter(({ tool }) => globs.length === 0 || globs.some((glob) => matchesGlob(glob, tool)))
    .flatMap((tool) => tool[part]);

export const completeTools = (before: string, seen: SeenTool[]): Completion =>
  offer(
    before.split(",").at(-1)?.trimStart() ?? "",
    seen.map(({ tool }) => tool),
  );

const TOOL_NAMED = /\btool\s*==\s*['"]([^'"]+)['"]/g;
const IN_TOOL_NAME = /\btool\s*(?:[!=]=\s*|in\s*\[[^\]]*?)(['"])([\w.:/-]*)$/;
const IN_STATE = /\.state\s*[!=]=\s*(['"])(\w*)$/;
const IN_VALUE = /(\.?)\b(args|output)\.([\w.]+)\s*[!=]=\s*(['"])([^'"]*)$/;
const IN_FIELD = /(\.?)\b(args|output)\.([\w.]*)$/;
const IN_NAME = /(?:^|[^\w.])(?:(\w+)\.)?(\w*)$/;

/** `ruleTools` are the globs of the tools that the rule judges. */
export function completeExpression(before: string, ruleTools: string[], seen: SeenTool[]): Completion {
  // An earlier call's fields are those of the tool that was named last.
  const lastNamed = [...before.matchAll(TOOL_NAMED)].slice(-1).flatMap(([, tool]) => tool ?? []);
  const fieldsAt = (dot?: string, part?: string) =>
    fieldsOf(seen, dot ? lastNamed : ruleTools, part === "args" ? part : "output");

  const [, toolQuote, toolName] = IN_TOOL_NAME.exec(before) ?? [];
  if (toolName !== undefined)
    return offer(
      toolName,
      seen.map(({ tool }) => tool),
      toolQuote,
    );
  const [, stateQuote, state] = IN_STATE.exec(before) ?? [];
  if (state !== undefined) return offer(state, ["ok", "open", "failed"], stateQuote);
  const [, valueDot, valuePart, path, quote, value] = IN_VALUE.exec(before) ?? [];
  if (value !== undefined) {
    const values = fieldsAt(valueDot, valuePart).flatMap((field) => (field.path === path ? field.values : []));
    return offer(
      value,
      values.flatMap((json) => /^"(.*)"$/.exec(json)?.[1] ?? []),
      quote,
    );
  }
  const [, dot, part, field] = IN_FIELD.exec(before) ?? [];
  if (field !== undefined)
    return offer(
      field,
      fieldsAt(dot, part).flatMap(({ path }) => path.split("[")[0] || []),
    );
  const [, owner, name = ""] = IN_NAME.exec(before) ?? [];
  if (owner === undefined) return offer(name, name || before === "" ? VARIABLES : []);
  const isCall = new RegExp(`calls\\.\\w+\\(${owner},`).test(before);
  return offer(name, isCall ? OF_CALL : (MEMBERS.get(owner) ?? []));
}
