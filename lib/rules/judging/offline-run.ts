import { brokenRules, celRulesOf } from "../checks/broken-rules";
import type { Check, Circumstances, RunSoFar, RunView } from "../checks/check";
import { deedsIn } from "../invariants/earlier-deeds";
import type { Policy } from "../policy/schema";
import { type Account, applyCharge, chargeFor, costOf, emptyAccount } from "../run/account";
import { CallLog } from "../run/call-log";
import { statedCost } from "../run/cost";
import { RunHistory } from "../run/history";
import { countsAsCycle, pastStepOf, toolOf } from "../run/run-progress";
import { type StepTexts, sentTexts } from "../run/step-texts";
import { storedStep } from "../run/stored-step";
import type { Step } from "../step";
import type { Locus } from "../text/passage";
import { type Background, StepText } from "../text/step-text";
import { spannedText } from "./exceptions";
import { type Judgement, type Judging, judgeStep, scanStep } from "./judge";
import { type OfflineUsage, usedBy } from "./usage";

interface Taking {
  /** Without it, rate limits and daily budgets do not apply. */
  now?: number;
  /** Its position in the ledger, where it must be compared with steps of other runs. */
  seq?: number;
  circumstances?: Circumstances;
  /** The step was held, and a person has approved it. */
  approved?: boolean;
  only?: Judging["only"];
  /** From a caller that also masks the step, so that its text is scanned once. */
  text?: StepText;
  background?: Background;
  /** In place of the steps that were taken. */
  earlierStep?: RunSoFar["earlierStep"];
  /** What rules can know of it, where that is not all that it holds. */
  texts?: StepTexts;
}

const ONE_USER = [""];

/** A run judged with no store: for audits, backtests and the checks' own cases. Callers stop at a halt. */
export class OfflineRun {
  readonly history = new RunHistory();
  readonly account = emptyAccount();
  cycles = 0;
  /** Its budget binds this run too. */
  parent: OfflineRun | undefined;
  /** The account that it shares with the other turns of its conversation. */
  conversation: Account | undefined;
  /** What the agent uses over all its runs. */
  usage: OfflineUsage | undefined;
  /** The agent's, for rules. Undefined if the agent is not known. */
  tags: string[] | undefined = [];
  /** Rules take this for `now` where a step has no time. */
  clock = 0;
  /** What rules know. The runs of one conversation are given the same one. */
  callLog = new CallLog();
  #name = "";
  readonly #steps = new Map<string, Step>();

  constructor(
    private readonly agent: string,
    private readonly policy: Policy,
    private readonly checks?: readonly Check[],
  ) {}

  take(step: Step, taking: Taking = {}): Judgement {
    const { agent, policy, history, cycles } = this;
    const { now: time, circumstances: given, seq = history.length + 1, approved, background } = taking;
    const { text = new StepText(step, policy, background), earlierStep = (id) => this.#steps.get(id) } = taking;
    const [now, usage] = time === undefined ? [0] : [time, this.usage];
    this.#name = step.run;
    const cost = costOf(step, statedCost(step, policy), history);
    const run = { history, cycles, extraCycles: 0, reopenedSeq: null, accounts: this.#accounts() };
    const hasRules = celRulesOf(policy).length > 0;
    const texts = hasRules ? (taking.texts ?? sentTexts(step, storedStep(step, policy, text))) : undefined;
    const circumstances: Circumstances = { ...usage?.circumstances(step, now), ...given };
    if (step.stage === "decide" && texts?.args) {
      const decision = {
        tool: step.tool,
        args: texts.args,
        agent: this.tags && { name: agent, tags: this.tags },
        now: time ?? this.clock,
      };
      circumstances.brokenRules ??= brokenRules(policy, decision, this.callLog.pastOf(ONE_USER));
    }
    const earlierDeeds = step.stage === "respond" && given?.shared ? deedsIn(given.shared, policy) : undefined;
    const scans = scanStep(
      step,
      policy,
      text,
      { soFar: { history, earlierStep, earlierDeeds }, tool: toolOf(step, history) },
      this.checks,
    );
    const quote = (locus: Locus) => spannedText(step, locus);
    const judgement = judgeStep(
      { step, agent, policy, run, cost, now, circumstances, quote },
      scans,
      { approved, only: taking.only },
      this.checks,
    );
    const charge = chargeFor(step, cost, judgement.outcome, history);
    for (const { account } of run.accounts) applyCharge(account, charge);
    usage?.add(step, usedBy(step, charge, history, now), now);
    if (countsAsCycle(step, judgement, history)) this.cycles += 1;
    const past = pastStepOf(step, judgement, { seq, at: now, cost, history });
    history.add(past);
    if (texts) this.callLog.add({ ...past, agent, run: step.run, step: step.id, turns: ONE_USER, texts });
    this.#steps.set(step.id, step);
    return judgement;
  }

  #accounts(): RunView["accounts"] {
    const own = { run: this.#name, account: this.account, budget: this.policy.budget };
    const wider = this.parent ? this.parent.#accounts() : [];
    const { conversation } = this;
    if (!conversation || wider.some(({ account }) => account === conversation)) return [own, ...wider];
    return [own, ...wider, { account: conversation, budget: this.policy.budget }];
  }
}
