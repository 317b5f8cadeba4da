// Puts a step's rules in plain words to their models. That takes seconds, so it is done outside the lock.
import { sizeOf } from "@/lib/base/pool/packed";
import { isProblem, Problem } from "@/lib/base/problem";
import type { Core, Service } from "@/lib/features/core";
import { rosterView } from "@/lib/features/fleet/agents/roster";
import type { AgentCaller } from "@/lib/features/fleet/people/caller";
import { isSeenWith } from "@/lib/features/fleet/teams/sight";
import { chooseModel, sendRequest } from "@/lib/features/fleet/upstreams/ask-model";
import { beginWorkBeside } from "@/lib/features/kill-switch/work-in-core";
import type { Errand } from "@/lib/features/runs/errand";
import type { StepLeaf } from "@/lib/features/runs/step-entry";
import type { PlacedRun } from "@/lib/features/runs/store";
import { hasStepSince, readTranscript, type Transcript } from "@/lib/features/runs/transcript";
import type { Tx } from "@/lib/ledger/transaction";
import { type AskedRule, answerTo, askedRulesOf, questionOf, timeoutOf } from "@/lib/rules/checks/asked-rules";
import { appliesTo } from "@/lib/rules/checks/broken-rules";
import type { Circumstances } from "@/lib/rules/checks/check";
import type { ModelAnswer } from "@/lib/rules/checks/model-answer";
import { DEFAULT_ASK_UPSTREAM } from "@/lib/rules/policy/rule-settings";
import { allows } from "@/lib/rules/vocabulary";
import { outlookOf } from "./outlook";
import type { PreparedStep } from "./prepare-step";
import readAnswer from "./read-answer.worker";
import { weigh } from "./sent-policy";
import type { SentStep } from "./sent-step";
import writeQuestion from "./write-question.worker";

const MAX_TIMES_ASKED = 3;
/** For each agent, on each core. Each holds its conversation in memory. */
const MAX_STEPS_ASKING = 128;
const stepsAsking: Service<Map<string, number>> = { create: () => new Map() };

async function withinLimit(core: Core, agent: string, work: () => Promise<void>): Promise<void> {
  const counts = core.service(stepsAsking);
  const count = () => counts.get(agent) ?? 0;
  if (count() >= MAX_STEPS_ASKING) {
    const message = `${MAX_STEPS_ASKING} steps of this agent are waiting for a model already. Nothing was recorded; try again.`;
    throw new Problem(503, "overloaded", message, { retryAfterSeconds: 1 });
  }
  counts.set(agent, count() + 1);
  await work().finally(() => counts.set(agent, count() - 1));
}

/** The asking for one step, which may come to the lock several times and asks again only if it must. */
export class Asking {
  #fresh: ModelAnswer[] = [];
  /** Those that the conversation has overtaken. They were paid for, so they are recorded too. */
  readonly #overtaken: ModelAnswer[] = [];
  #timesOvertaken = 0;
  /** The model may not know of entries from this position on. */
  #unseenFrom: number | undefined;
  #wasCutByHalt = false;

  constructor(
    private readonly core: Core,
    private readonly caller: AgentCaller,
    private readonly sent: SentStep,
  ) {}

  /** All that the step's entry is to record, or the asking that must come first. */
  readonly answers = async (tx: Tx, prepared: PreparedStep): Promise<Circumstances | Errand | undefined> => {
    const rules = askedRulesOf(prepared.agent.policy, this.sent.head);
    if (rules.length === 0) return this.#toRecord([]);
    const { lineage, answers: recorded } = await outlookOf(tx, this.sent.head, prepared);
    if (!lineage) return this.#toRecord(recorded);
    if (!prepared.traced) await this.#dropOvertaken(tx, lineage, rules);
    const unanswered = rules.filter((rule) => !answerTo(rule, this.#fresh));
    if (unanswered.length === 0) return this.#toRecord([]);
    this.#unseenFrom ??= tx.nextSeq;
    return (core) => withinLimit(core, this.caller.name, () => this.#askAll(unanswered, prepared, lineage, recorded));
  };

  #toRecord(reused: ModelAnswer[]): Circumstances | undefined {
    const modelAnswers = [...reused, ...this.#overtaken, ...this.#fresh];
    return modelAnswers.length > 0 ? { modelAnswers } : undefined;
  }

  /** A yes to a call does not outlast a new observation, or a permit for a call that the same rule judges. */
  async #dropOvertaken(tx: Tx, lineage: PlacedRun[], rules: AskedRule[]): Promise<void> {
    const kept = rules.filter((rule) => answerTo(rule, this.#fresh)?.answer === "yes");
    if (this.sent.head.stage !== "decide" || kept.length === 0) return;
    const overtakes = ({ stage, tool = "", outcome }: StepLeaf) =>
      stage === "observe" || (allows(outcome) && kept.some((rule) => appliesTo(rule, tool)));
    if (!(await hasStepSince(tx, lineage, this.#unseenFrom ?? 0, overtakes))) return;
    this.#overtaken.push(...this.#fresh.filter(({ answer }) => answer === "yes"));
    this.#fresh = this.#fresh.filter(({ answer }) => answer !== "yes");
    this.#timesOvertaken += 1;
    this.#unseenFrom = undefined;
  }

  async #askAll(rules: AskedRule[], prepared: PreparedStep, lineage: PlacedRun[], recorded: ModelAnswer[]) {
    const { core, caller, sent } = this;
    const roster = await core.writer.view(rosterView);
    const isSeen = (name: string) => isSeenWith(prepared.agent, roster.get(name));
    const transcript = await readTranscript(core.db, lineage, { agent: caller.name, ...sent.head }, isSeen);
    const stillHold = recorded.filter(({ answer, upTo }) => answer !== "none" && upTo === transcript.upTo);
    const questions = new Map(rules.map((rule) => [questionOf(rule), rule]));
    // A halt is answered at once. A traced step is judged whatever is halted.
    const halts = prepared.traced || this.#wasCutByHalt ? undefined : beginWorkBeside(core, caller, sent.head.run);
    const asking = [...questions.values()].map(
      (rule) => answerTo(rule, stillHold) ?? this.#ask(rule, prepared, transcript, halts?.signal),
    );
    const answers = await Promise.all(asking).finally(() => halts?.end());
    this.#fresh.push(...answers.flatMap((answer) => answer ?? []));
    this.#wasCutByHalt ||= answers.includes(undefined);
  }

  /** Undefined if a halt cut it. */
  async #ask(rule: AskedRule, { agent }: PreparedStep, transcript: Transcript, halted?: AbortSignal) {
    const { core, sent } = this;
    const { sent: policy, loadOf } = weigh(agent.policy);
    const deadline = AbortSignal.timeout(timeoutOf(rule));
    const asked: Omit<ModelAnswer, "answer" | "reason"> = {
      rule: rule.name,
      question: questionOf(rule),
      upTo: transcript.upTo,
    };
    const none = (reason: string): ModelAnswer => ({ ...asked, answer: "none", reason });
    if (this.#timesOvertaken >= MAX_TIMES_ASKED)
      return none("The conversation kept changing while the model was asked.");
    try {
      const chosen = await chooseModel(core, agent, rule.upstream ?? DEFAULT_ASK_UPSTREAM, rule.model);
      asked.model = chosen.model;
      const writing = { ...chosen, question: rule.ask, sent, policy, transcript, now: core.now() };
      const bytes = loadOf(sent.bytes + sizeOf(transcript));
      const request = await core.pool.run(writeQuestion, writing, { lane: agent.name, bytes });
      const body = await sendRequest(chosen, request, halted ? AbortSignal.any([deadline, halted]) : deadline);
      const read = await core.pool.run(
        readAnswer,
        { ...chosen, body, policy },
        { lane: agent.name, bytes: loadOf(body.length) },
      );
      return { ...asked, ...read };
    } catch (error) {
      if (halted?.aborted) return undefined;
      if (deadline.aborted) return none(`The model did not answer within ${timeoutOf(rule)} ms.`);
      // Checksix's own trouble passes, so the step is to be sent again, and not denied for good.
      if (!isProblem(error) || error.status === 503) throw error;
      return none(error.message);
    }
  }
}
