// A change that a link drafts, such as an exception for a false alarm.
import { isObject } from "@/lib/base/json";
import { RULE_CHECK } from "../finding-names";
import { type Draft, fieldOf, mapFields } from "./draft";
import type { PolicyDocument } from "./schema";
import { toolPolicy, withoutInherited } from "./tools";

/** RFC 7396: objects merge, `null` removes, and anything else replaces. */
function mergePatch(target: unknown, patch: unknown): unknown {
  if (patch === undefined) return target;
  if (!isObject(patch)) return patch ?? undefined;
  const under = isObject(target) ? target : {};
  return mapFields([under, patch], (key) => mergePatch(fieldOf(under, key), fieldOf(patch, key)));
}

/** A rule of another layer cannot be changed from this one, and an exception makes its findings shadow too. */
function withRuleInShadow(own: PolicyDocument, inherited: PolicyDocument, name: string): PolicyDocument {
  if (own.rules?.some((rule) => rule.name === name))
    return { ...own, rules: own.rules.map((rule) => (rule.name === name ? { ...rule, action: "shadow" } : rule)) };
  return { ...own, exceptions: [...(own.exceptions ?? inherited.exceptions ?? []), { check: RULE_CHECK, code: name }] };
}

/** Naming one tool must neither forbid the others nor drop what a glob demands of it. */
export function withPatch(own: PolicyDocument, inherited: PolicyDocument, patch: Draft): Draft {
  if (typeof patch.shadowRule === "string") return withRuleInShadow(own, inherited, patch.shadowRule);
  if (!isObject(patch.tools)) return mergePatch(own, patch) as Draft;
  const tools = own.tools ?? withoutInherited(inherited.tools) ?? { "*": {} };
  const named = Object.keys(patch.tools).map((tool) => [tool, toolPolicy({ tools }, tool) ?? {}]);
  return mergePatch({ ...own, tools: { ...tools, ...Object.fromEntries(named) } }, patch) as Draft;
}
