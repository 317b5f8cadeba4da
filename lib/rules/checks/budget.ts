import { toMicroUsd, toUsd } from "../fields";
import type { Budget } from "../policy/stage-settings";
import type { Account } from "../run/account";
import { NO_COST, statedCost } from "../run/cost";
import type { Step } from "../step";
import { allows } from "../vocabulary";
import { type Case, defineCheck, type Objection } from "./check";
import type { Used } from "./circumstances";

/** Each measure of a budget that the account would pass, with what is spent, reserved and asked together. */
export function overruns(account: Account, asked: Used, budget: Budget) {
  const tokens = account.spentTokens + account.reservedTokens + asked.tokens;
  const microUsd = account.spentMicroUsd + account.reservedMicroUsd + asked.microUsd;
  const toolCalls = account.toolCalls + asked.toolCalls;
  const found: { measure: keyof Budget; amounts: string }[] = [];
  if (budget.tokens !== undefined && tokens > budget.tokens) {
    found.push({ measure: "tokens", amounts: `${tokens} tokens of ${budget.tokens}` });
  }
  if (budget.usd !== undefined && microUsd > toMicroUsd(budget.usd)) {
    found.push({ measure: "usd", amounts: `$${toUsd(microUsd)} of $${budget.usd}` });
  }
  if (budget.toolCalls !== undefined && toolCalls > budget.toolCalls) {
    found.push({ measure: "toolCalls", amounts: `${toolCalls} tool calls of ${budget.toolCalls}` });
  }
  return found;
}

/** The orientation with which the model proxy asks whether a request may be paid for. */
export const REQUEST_TO_MODEL = "[A request to the model]";

/** A model is paid before its reply can be refused, so a budget with nothing left is passed already. */
export const leastMore = (account: Account): Used => ({
  tokens: Math.sign(account.spentTokens + account.reservedTokens),
  microUsd: Math.sign(account.spentMicroUsd + account.reservedMicroUsd),
  toolCalls: -account.toolCalls,
});

export const isRequestToModel = (step: Step): boolean => step.stage === "orient" && step.content === REQUEST_TO_MODEL;

/** One call to a model is up to three steps: message, request and reply. A check that holds asks a person once. */
export function wasAskedFor({ step, run, policy }: Case, isRequest: boolean, check: string): boolean {
  if (policy.checks?.[check] !== "hold") return false;
  const last = run.history.last();
  if (!last || !allows(last.outcome)) return false;
  // A held step that was approved stands twice.
  if (isRequest) return check === "daily-budget" && last.stage === "observe" && run.history.last(1)?.id === last.id;
  return last.notes.budget === "request" && (step.stage === "orient" || step.stage === "respond");
}

/** What a step would add to an account. Undefined where there is nothing to judge. */
export function askedBy({ step, run, cost }: Case, isRequest: boolean, account: Account): Used | undefined {
  if (isRequest) return leastMore(account);
  if (step.stage === "decide") return { toolCalls: 1, ...cost };
  // An act with a permit was judged as a decision. It is charged in full, and the run's next step pays for any excess.
  if (step.stage === "act" && run.history.openPermit(step.decision)) return undefined;
  if (step.stage !== "act" && cost.tokens === 0 && cost.microUsd === 0) return undefined;
  const alreadyCharged = run.history.step(step.id) !== undefined;
  return alreadyCharged ? { toolCalls: 0, ...NO_COST } : { toolCalls: step.stage === "act" ? 1 : 0, ...cost };
}

/** Only a run that is halted needs reopening. */
export const thenReopen = ({ policy }: Case, check: string): string =>
  (policy.checks?.[check] ?? "halt") === "halt" ? ", then reopen the run" : "";

/** A budget in dollars must not seem to hold when what is spent cannot be known. */
function unpriced({ step, policy, cost }: Case<"orient" | "decide" | "act" | "respond">): Objection[] {
  if (cost.tokens === 0 || cost.microUsd > 0) return [];
  if (step.model === undefined && (policy.budget?.tokens ?? policy.dailyBudget?.tokens) !== undefined) return [];
  if ((policy.budget?.usd ?? policy.dailyBudget?.usd) === undefined) return [];
  if (statedCost(step, policy).microUsd !== undefined) return [];
  const message =
    "These tokens have no known price, so they count for nothing against the budget in dollars. Give usd, or a model that is listed or in the policy's prices.";
  return [{ code: "unpriced", path: "model", atMost: "flag", message }];
}

export const budget = defineCheck({
  name: "budget",
  summary:
    "A run or a conversation, with its children, stays within the tokens, dollars and tool calls that the policy gives it.",
  stages: ["orient", "decide", "act", "respond"],
  action: "halt",
  reason: "budget_exhausted",
  outlastsApproval: true,
  backtest: { content: "unread", sharedWithParent: ({ budget }) => budget },
  scan: isRequestToModel,
  note: (_facts, isRequest) => (isRequest ? "request" : undefined),
  judge(facts, isRequest) {
    if (wasAskedFor(facts, isRequest, "budget")) return unpriced(facts);
    const { step, run } = facts;
    const overrun = run.accounts.flatMap(({ run: name, account, budget }, depth) => {
      const asked = askedBy(facts, isRequest, account);
      const whose = name === undefined ? "the conversation" : depth === 0 ? "the run" : `the parent run ${name}`;
      return (budget && asked ? overruns(account, asked, budget) : []).map(
        ({ measure, amounts }): Objection => ({
          code: measure,
          path: step.stage === "decide" ? "estimate" : "usage",
          message: `This step would bring ${whose} to ${amounts}. Raise budget.${measure} in the policy${thenReopen(facts, "budget")}.`,
        }),
      );
    });
    const settlesPermit = step.stage === "act" && run.history.openPermit(step.decision);
    return settlesPermit ? overrun : overrun.concat(unpriced(facts));
  },
});
