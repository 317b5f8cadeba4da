// Judges a decision by a policy's rules in CEL.
import { LRUCache } from "lru-cache";
import type { Explanation } from "../answers";
import { explain } from "../cel/explain";
import { Expression } from "../cel/expression";
import { sourceOf } from "../cel/language";
import { Datum, Failure, ListEnd, OutOfBudget, Scope, type Texts, type Value, type Variables } from "../cel/values";
import { matchesGlob } from "../policy/globs";
import type { Rule } from "../policy/rule-settings";
import type { Policy } from "../policy/schema";
import type { Past } from "../run/call-log";
import { maskSensitive } from "../text/passage";
import type { Objection } from "./check";

/** For one rule and one decision: about a tenth of a second. */
export const MAX_RULE_COST = 5_000_000;
const MAX_SHOWN_LENGTH = 200;

export type CelRule = Rule & { require: string };

const MAX_CACHED_EXPRESSIONS = 5000;
const expressions = new LRUCache<string, Expression>({
  max: MAX_CACHED_EXPRESSIONS,
  memoMethod: (source) => new Expression(source),
});

export const isCompiled = (rule: CelRule): boolean => expressions.has(rule.require);

export const expressionOf = (rule: CelRule): Expression => expressions.memo(rule.require);

export const appliesTo = ({ tools, action }: Rule, tool: string): boolean =>
  action !== "off" && (tools?.some((glob) => matchesGlob(glob, tool)) ?? true);

/** Those that judge a tool, or any. */
export const celRulesOf = ({ rules = [], checks }: Policy, tool?: string): CelRule[] =>
  checks?.rule === "off"
    ? []
    : rules.filter(
        (rule): rule is CelRule => rule.require !== undefined && (tool === undefined || appliesTo(rule, tool)),
      );

/** A call that asks for a permit. */
export interface Decision {
  tool: string;
  args: Texts;
  /** An audit may not know whose transcripts it reads. */
  agent: { name: string; tags: string[] } | undefined;
  now: number;
}

const NO_AGENT = new Failure(
  "A transcript does not name its agent. Give --agent, and --tag for each tag.",
  "notStored",
);

function variablesOf({ tool, args, agent, now }: Decision, { calls, isCut, user }: Past): Variables {
  return {
    tool,
    args: new Datum(args),
    calls: isCut ? new ListEnd(calls) : calls,
    user: user ?? "",
    agent: agent ? new Map<Value, Value>(Object.entries(agent)) : NO_AGENT,
    now: new Date(now),
  };
}

/** An earlier call may have been stored under a policy that hid less than this one does. */
function asPolicyShows({ values, ...explanation }: Explanation, policy: Policy): Explanation {
  const shown = values.map(({ name, value }) => {
    const text = policy.storedContent === "masked" ? maskSensitive(value, policy) : value;
    return {
      name,
      value: text.length > MAX_SHOWN_LENGTH ? `${text.slice(0, MAX_SHOWN_LENGTH).toWellFormed()}…` : text,
    };
  });
  return { ...explanation, values: policy.storedContent === "none" ? [] : shown };
}

export function objectionTo({ name, action = "deny", message }: Rule, explanation: Explanation): Objection {
  const { part, why } = explanation;
  const ownMessage = `This call breaks the rule "${name}", which requires: ${part}${why ? `. ${why}` : ""}`;
  return {
    code: name,
    action,
    atMost: action === "shadow" ? action : undefined,
    message: message ?? ownMessage,
    explanation,
  };
}

const OVER_LIMIT = new Failure("It is over the limit on a rule's cost, so it was not worked out to the end.");

/** Undefined if the work ran out of budget. */
function withinBudget<Result>(work: () => Result): Result | undefined {
  try {
    return work();
  } catch (error) {
    if (error instanceof OutOfBudget) return undefined;
    throw error;
  }
}

export function brokenRules(policy: Policy, decision: Decision, past: Past): Objection[] {
  const variables = variablesOf(decision, past);
  const scopeOf = (view: Scope["view"]) => Expression.enter(new Scope(MAX_RULE_COST, view, false), variables);
  return celRulesOf(policy, decision.tool).flatMap((rule) => {
    const expression = expressionOf(rule);
    const given = withinBudget(() => expression.evaluate(scopeOf("sent")));
    const result = given === undefined ? OVER_LIMIT : given;
    if (result === true) return [];
    const inDetail =
      result === OVER_LIMIT
        ? undefined
        : withinBudget(() => explain(expression, result, scopeOf("sent"), scopeOf("shown")));
    const { why, unknown } = result instanceof Failure ? result : {};
    const explanation = inDetail ?? { part: sourceOf(expression.root), why, unknown, values: [], calls: [] };
    return objectionTo(rule, asPolicyShows(explanation, policy));
  });
}

/** The same verdict, or undefined if all the rules together would cost more than `budget`, which is below a rule's own. */
export function brokenRulesWithin(
  budget: number,
  policy: Policy,
  decision: Decision,
  past: Past,
): Objection[] | undefined {
  const variables = variablesOf(decision, past);
  const sent = Expression.enter(new Scope(budget * 0.75, "sent", true), variables);
  const shown = Expression.enter(new Scope(budget * 0.25, "shown", true), variables);
  return withinBudget(() =>
    celRulesOf(policy, decision.tool).flatMap((rule) => {
      const expression = expressionOf(rule);
      const result = expression.evaluate(sent);
      return result === true ? [] : objectionTo(rule, asPolicyShows(explain(expression, result, sent, shown), policy));
    }),
  );
}
