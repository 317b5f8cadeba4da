import type { Account } from "../account";
import { defineCheck, type Objection } from "../check";
import { type Cost, NO_COST } from "../cost";
import { toMicroUsd, toUsd } from "../fields";
import type { Budget } from "../policy/stage-settings";

/** Each measure of a budget that the account would pass, with what is spent, reserved and asked together. */
export function overruns(account: Account, asked: Cost & { toolCalls: number }, budget: Budget) {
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

export const budget = defineCheck({
  name: "budget",
  summary: "A run and its children stay within the tokens, dollars and tool calls that the policy gives it.",
  // An `act` that overruns is charged in full, and the run's next step pays for it.
  stages: ["orient", "decide", "respond"],
  action: "halt",
  reason: "budget_exhausted",
  outlastsApproval: true,
  judge({ step, run, cost }) {
    const isDecision = step.stage === "decide";
    if (!isDecision && cost.tokens === 0 && cost.microUsd === 0) return [];
    const alreadyCharged = !isDecision && run.history.step(step.id) !== undefined;
    const asked = { ...(alreadyCharged ? NO_COST : cost), toolCalls: isDecision ? 1 : 0 };
    return run.accounts.flatMap(({ run: name, account, budget }, depth) =>
      (budget ? overruns(account, asked, budget) : []).map(
        ({ measure, amounts }): Objection => ({
          code: measure,
          path: isDecision ? "estimate" : "usage",
          message: `This step would bring ${depth === 0 ? "the run" : `the parent run ${name}`} to ${amounts}. Raise budget.${measure} in the policy, then reopen the run.`,
        }),
      ),
    );
  },
});
