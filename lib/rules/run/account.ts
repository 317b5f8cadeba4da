// How steps draw on a budget. Live runs, audits and backtests all keep their accounts here.

import type { StepHead } from "../step-head";
import { allows, type Outcome } from "../vocabulary";
import { type Cost, NO_COST } from "./cost";
import type { RunHistory } from "./history";

/** Also the shape of a change to an account. */
export interface Account {
  spentTokens: number;
  spentMicroUsd: number;
  reservedTokens: number;
  reservedMicroUsd: number;
  toolCalls: number;
}

export const emptyAccount = (): Account => change(NO_COST, NO_COST, 0);

const change = (spent: Cost, reserved: Cost, toolCalls: number): Account => ({
  spentTokens: spent.tokens,
  spentMicroUsd: spent.microUsd,
  reservedTokens: reserved.tokens,
  reservedMicroUsd: reserved.microUsd,
  toolCalls,
});

const minus = (a: Cost, b: Cost): Cost => ({ tokens: a.tokens - b.tokens, microUsd: a.microUsd - b.microUsd });

/** What a step costs in the end. An `act` that gives no figure costs what its decision estimated. */
export function costOf(step: StepHead, stated: Partial<Cost>, history: RunHistory): Cost {
  const fallback = (step.stage === "act" && history.openPermit(step.decision)?.estimate) || NO_COST;
  return { tokens: stated.tokens ?? fallback.tokens, microUsd: stated.microUsd ?? fallback.microUsd };
}

/** Call it before the step joins the history. Usage has already happened, so it is charged whatever the outcome. */
export function chargeFor(step: StepHead, cost: Cost, outcome: Outcome, history: RunHistory): Account {
  if (step.stage === "decide") return allows(outcome) ? change(NO_COST, cost, 1) : emptyAccount();
  // A held step was charged when it first came.
  if (history.step(step.id)) return emptyAccount();
  if (step.stage !== "act") return change(cost, NO_COST, 0);
  const permit = history.openPermit(step.decision);
  if (!permit) return change(cost, NO_COST, 1);
  return permit.lapsed
    ? change(minus(cost, permit.estimate), NO_COST, 0)
    : change(cost, minus(NO_COST, permit.estimate), 0);
}

/** Takes back what a permit has counted for. */
export function chargeForReplaced({ estimate, lapsed }: { estimate: Cost; lapsed: boolean }): Account {
  const back = minus(NO_COST, estimate);
  return lapsed ? change(back, NO_COST, -1) : change(NO_COST, back, -1);
}

export const chargeForLapse = (estimate: Cost): Account => change(estimate, minus(NO_COST, estimate), 0);

/** Totals stop here, far past any budget, so that no agent can overflow a column and jam the ledger. */
const capped = (total: number): number => Math.min(total, Number.MAX_SAFE_INTEGER);

export function applyCharge(account: Account, charge: Account): void {
  account.spentTokens = capped(account.spentTokens + charge.spentTokens);
  account.spentMicroUsd = capped(account.spentMicroUsd + charge.spentMicroUsd);
  account.reservedTokens = capped(account.reservedTokens + charge.reservedTokens);
  account.reservedMicroUsd = capped(account.reservedMicroUsd + charge.reservedMicroUsd);
  account.toolCalls += charge.toolCalls;
}
