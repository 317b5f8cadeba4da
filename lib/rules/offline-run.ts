import { applyCharge, chargeFor, costOf, emptyAccount } from "./account";
import type { Check, Circumstances } from "./check";
import { statedCost } from "./cost";
import { RunHistory } from "./history";
import { type Judgement, judgeStep, scanStep } from "./judge";
import type { Policy } from "./policy/schema";
import { countsAsCycle, pastStepOf } from "./run-progress";
import type { Step } from "./step";

/** A run judged with no store: for audits, backtests and the checks' own cases. Callers stop at a halt. */
export class OfflineRun {
  readonly history = new RunHistory();
  readonly account = emptyAccount();
  cycles = 0;

  constructor(
    private readonly agent: string,
    private readonly policy: Policy,
    private readonly checks?: readonly Check[],
  ) {}

  take(step: Step, { now = 0, circumstances = {} }: { now?: number; circumstances?: Circumstances } = {}): Judgement {
    const { agent, policy, history, account, cycles } = this;
    const cost = costOf(step, statedCost(step, policy), history);
    const run = {
      history,
      cycles,
      extraCycles: 0,
      reopenedSeq: null,
      accounts: [{ run: step.run, account, budget: policy.budget }],
    };
    const judgement = judgeStep(
      { step, agent, policy, run, cost, now, circumstances },
      scanStep(step, policy, this.checks),
    );
    applyCharge(account, chargeFor(step, cost, judgement.outcome, history));
    if (countsAsCycle(step, judgement, history)) this.cycles += 1;
    history.add(pastStepOf(step, judgement, { seq: history.steps.length + 1, at: now, cost, history }));
    return judgement;
  }
}
