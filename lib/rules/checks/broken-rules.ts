// Judges a decision by a policy's rules in CEL.
import { LRUCache } from "lru-cache";
import type { Explanation } from "../answers";
import { type Explained, explain } from "../cel/explain";
import { Expression } from "../cel/expression";
import { sourceOf } from "../cel/language";
import {
  Datum,
  Failure,
  type JsonText,
  ListEnd,
  OutOfBudget,
  Scope,
  type Texts,
  type Value,
  type Variables,
} from "../cel/values";
import { matchesGlob } from "../policy/globs";
import type { Rule } from "../policy/rule-settings";
import type { Policy } from "../policy/schema";
import type { Past } from "../run/call-log";
import { maskSensitive } from "../text/passage";
import type { Objection } from "./check";

/** For one rule and one decision: about a tenth of a second. */
export const MAX_RULE_COST = 5_000_000;
const MAX_SHOWN_LENGTH = 200;
const COST_PER_PARSED_CHAR = 4;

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
function asPolicyShows(value: string, policy: Policy): string {
  const text = policy.storedContent === "masked" ? maskSensitive(value, policy) : value;
  return text.length > MAX_SHOWN_LENGTH ? `${text.slice(0, MAX_SHOWN_LENGTH).toWellFormed()}…` : text;
}

/** What the ledger has at a position never changes, so this tells a change in hidden values and gives none away. */
function lastReadBy(expression: Expression, { calls, userAt }: Past): number {
  const read = calls.filter((call) => expression.reads(call));
  return read.reduce((last, { changedAt }) => Math.max(last, changedAt), expression.readsUser ? userAt : 0);
}

function breachOf(rule: CelRule, { isPartial, ...explained }: Explained, policy: Policy, past: Past): Objection {
  const shown = policy.storedContent === "none" ? [] : explained.values;
  const values = shown.map(({ name, value }) => ({ name, value: asPolicyShows(value, policy) }));
  const isWhole = !isPartial && explained.values.every(({ value }, at) => value === values[at]?.value);
  const asOf = isWhole ? 0 : lastReadBy(expressionOf(rule), past);
  return objectionTo(rule, { ...explained, values, asOf: asOf || undefined });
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

const NO_DETAIL = { values: [], calls: [], isPartial: true };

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
  const scopeOf = (view: Scope["view"]) => Expression.enter(new Scope(MAX_RULE_COST, view), variables);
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
    const explained = inDetail ?? { part: sourceOf(expression.root), why, unknown, ...NO_DETAIL };
    return breachOf(rule, explained, policy, past);
  });
}

class Unparsed extends Error {
  constructor(readonly json: JsonText) {
    super();
  }
}

/**
 * The same verdict, with a limit for all the rules together that is below a rule's own. Undefined if they cost more,
 * or read a value that may not stay parsed. If more of the past must be parsed first, it gives the text at which it stopped.
 */
export function brokenRulesWithin(
  limit: { cost: number; parsedChars: number; keepParsed?: (datum: Datum) => boolean | undefined },
  policy: Policy,
  decision: Decision,
  past: Past,
): Objection[] | JsonText | undefined {
  const variables = variablesOf(decision, past);
  let { parsedChars } = limit;
  function beforeParsing(json: JsonText, of: Datum): void {
    // The call's own arguments are not kept from one try to the next.
    if (of === variables.args) sent.spend(json.text.length * COST_PER_PARSED_CHAR);
    else if (limit.keepParsed?.(of) === false) throw new OutOfBudget();
    else parsedChars -= json.text.length;
    if (parsedChars < 0) throw new Unparsed(json);
  }
  const sent: Scope = Expression.enter(new Scope(limit.cost * 0.75, "sent", beforeParsing), variables);
  const shown = Expression.enter(new Scope(limit.cost * 0.25, "shown", beforeParsing), variables);
  try {
    return withinBudget(() =>
      celRulesOf(policy, decision.tool).flatMap((rule) => {
        const expression = expressionOf(rule);
        const result = expression.evaluate(sent);
        return result === true ? [] : breachOf(rule, explain(expression, result, sent, shown), policy, past);
      }),
    );
  } catch (error) {
    if (error instanceof Unparsed) return error.json;
    throw error;
  }
}
