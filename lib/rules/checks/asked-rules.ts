// Judges a step by a policy's rules in plain words, from the answers that a model gave.
import { hash } from "node:crypto";
import type { Explanation } from "../answers";
import { DEFAULT_ASK_TIMEOUT_MS, DEFAULT_ASK_UPSTREAM, type Rule } from "../policy/rule-settings";
import type { Policy } from "../policy/schema";
import type { Stage } from "../vocabulary";
import { appliesTo, objectionTo } from "./broken-rules";
import type { Objection } from "./check";
import type { ModelAnswer } from "./model-answer";

const DIGEST_LENGTH = 22;

export type AskedRule = Rule & { ask: string };

type Subject = { stage: Stage; tool?: string };

function judges(rule: Rule, { stage, tool }: Subject): boolean {
  const stages: Stage[] = rule.stages ?? ["decide"];
  return stages.includes(stage) && (tool === undefined || appliesTo(rule, tool));
}

/** Those that judge a step, or any. */
export const askedRulesOf = ({ rules = [], checks }: Policy, step?: Subject): AskedRule[] =>
  rules.filter(
    (rule): rule is AskedRule =>
      rule.ask !== undefined && rule.action !== "off" && checks?.rule !== "off" && (!step || judges(rule, step)),
  );

export const timeoutOf = ({ timeoutMs }: Rule): number => timeoutMs ?? DEFAULT_ASK_TIMEOUT_MS;

/** How much longer than usual a step's answer may take. */
export const longestAskMs = (policy: Policy): number => Math.max(0, ...askedRulesOf(policy).map(timeoutOf));

/** A rule's name, action and message are no part of it, so changing them keeps its answers. */
export const questionOf = ({ ask, upstream = DEFAULT_ASK_UPSTREAM, model }: AskedRule): string =>
  hash("sha256", JSON.stringify([ask, upstream, model]), "base64url").slice(0, DIGEST_LENGTH);

export const answerTo = (rule: AskedRule, answers: ModelAnswer[] = []): ModelAnswer | undefined =>
  answers.findLast(({ question }) => question === questionOf(rule));

/** For a command that has no server to ask a model. It must say which it has left out. */
export const withoutAskedRules = (policy: Policy): Policy => ({
  ...policy,
  rules: policy.rules?.filter(({ ask }) => ask === undefined),
});

const NOT_ASKED = {
  why: "No model was asked this about the step. Only a running server asks.",
  unknown: "notStored",
} as const;

function whyNot({ answer, reason }: ModelAnswer): Pick<Explanation, "why"> {
  if (answer === "none") return { why: `There is no answer. ${reason}` };
  return { why: `${answer === "no" ? "The model answered no" : "The model could not tell"}. ${reason}` };
}

export function brokenAskedRules(policy: Policy, step: Subject, answers: ModelAnswer[] | undefined): Objection[] {
  return askedRulesOf(policy, step).flatMap((rule) => {
    const given = answerTo(rule, answers);
    if (given?.answer === "yes") return [];
    // The agent reads the message, and the model's reason could pass on the very text that the rule keeps from it.
    const { message = `This step breaks the rule "${rule.name}", which needs a yes to: ${rule.ask}` } = rule;
    const explanation = { part: rule.ask, ...(given ? whyNot(given) : NOT_ASKED), values: [], calls: [] };
    return objectionTo({ ...rule, message }, explanation);
  });
}
