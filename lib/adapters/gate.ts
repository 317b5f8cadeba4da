import { newId } from "@/lib/base/ids";
import type { Layer } from "@/lib/base/layers";
import { type Packed, sizeOf } from "@/lib/base/pool/packed";
import type { Task } from "@/lib/base/pool/task";
import { codeOf } from "@/lib/base/problem";
import { SECOND_MS } from "@/lib/base/time";
import type { Core } from "@/lib/features/core";
import type { AgentCaller } from "@/lib/features/fleet/people/caller";
import { waitForReview } from "@/lib/features/reviews/wait-for-review";
import type { StepAnswer } from "@/lib/features/runs/answers";
import type { Placing } from "@/lib/pipeline/prepare-step";
import { recordStep } from "@/lib/pipeline/record-step";
import { stoppageOfRun } from "@/lib/pipeline/run-stoppage";
import { verdictOf } from "@/lib/rules/judging/judge";
import type { StepInput } from "@/lib/rules/step";
import type { Background } from "@/lib/rules/text/step-text";
import { allows } from "@/lib/rules/vocabulary";
import { type Asking, type Draft, sentFrom } from "./drafts";
import heldCallKey from "./held-call-key.worker";
import { type OnHold, takeUpOrSend } from "./held-steps";
import itemSteps, { type ItemToRecord } from "./item-steps.worker";
import { Memos } from "./memos";
import { isUnderReview, Refusal } from "./refusal";

/** A held step is sent again this often, which is how its wait learns of a halt. */
const RESEND_HELD_MS = SECOND_MS;
const MIN_STEPS_SENT_APART = 100;

export type Place = Pick<StepInput, "run" | "instance" | "parentRun" | "parentToken" | "conversation"> & Placing;

type Call = Asking & { id: string; provider?: string; model?: string };

export interface Permit {
  run: string;
  decision: string;
}

interface Patience {
  /** Fires when nobody waits for the answer any more. */
  signal: AbortSignal;
  /** How long, in all, holds are waited for. */
  holdMs: number;
}

/** What the SDK's run handle is to an agent's own code, for the ways in that the core serves. */
export class Gate {
  readonly memos: Memos;
  #holdsUntilMs: number | undefined;

  constructor(
    private readonly core: Core,
    private readonly caller: AgentCaller,
    readonly place: Place,
    private readonly patience: Patience,
    private readonly background?: Packed<Background>,
  ) {
    this.memos = new Memos(core, caller.name);
    this.memos.follow(place.run);
  }

  stepsOf(item: ItemToRecord): Promise<Draft[]> {
    return this.#run(itemSteps, item);
  }

  /** Records a step, whatever its answer. */
  async send(fields: Draft, run = this.place.run): Promise<StepAnswer> {
    const sent = sentFrom(fields, { ...this.place, run });
    // It can be large, and only the model's words are compared with it.
    const background = fields.stage === "orient" || fields.stage === "respond" ? this.background : undefined;
    return recordStep(this.core, this.caller, sent, { ...this.place, background });
  }

  /** Resolves with the step's id when the agent may go on, and throws a `Refusal` when it may not. */
  async pass(fields: Draft, onHold?: OnHold, run = this.place.run): Promise<string> {
    const sizeBefore = this.core.writer.size;
    let answer = await this.send(fields, run);
    if (answer.outcome === "halt" && answer.seq <= sizeBefore && !(await this.#stoppage(run))) {
      // The answer is that of an earlier attempt, under a halt that has been lifted. An act is never reported twice.
      // Every later attempt arrives at the same new id, so that it can take up a hold.
      const id = `${fields.stage}_after_${answer.seq}`;
      if (fields.stage !== "act") return this.pass({ ...fields, id }, onHold, run);
      if (answer.reason !== "kill_switch") return fields.id;
      answer = { ...answer, ...verdictOf(answer.findings) };
      // No review was opened under the halt, so there is none to wait for.
      if (answer.outcome === "hold") answer = { ...answer, outcome: "deny" };
    }
    for (let review: string | undefined; answer.outcome === "hold"; answer = await this.send(fields, run)) {
      if (answer.review !== review) await onHold?.({ id: fields.id, isUnderReview: isUnderReview(answer) });
      review = answer.review;
      if (!(await this.#waitFor(review))) break;
    }
    if (!allows(answer.outcome)) throw new Refusal(answer);
    return fields.id;
  }

  /** Sends the steps together, and refuses a stopped run even if there are none. A halt is thrown first. */
  async passAll(steps: Draft[], onHold?: OnHold): Promise<void> {
    const passing: Promise<unknown>[] = steps.map((step) => this.pass(step, onHold));
    const standing = this.#stoppage().then((stoppage) => stoppage && Promise.reject(new Refusal(stoppage)));
    const settled = await Promise.allSettled([...passing, standing]);
    const errors = settled.flatMap((result) => (result.status === "rejected" ? [result.reason] : []));
    if (errors.length > 0) throw errors.find((error) => error?.outcome === "halt") ?? errors[0];
  }

  /** Passes a long list a part at a time, and gives back the last part, which for most lists is all. */
  async passMost(pages: AsyncIterable<Draft[]>, first: Draft[] = [], onHold?: OnHold): Promise<Draft[]> {
    const steps = [...first];
    for await (const page of pages) {
      if (steps.length >= MIN_STEPS_SENT_APART) {
        await this.passAll(steps.splice(0), onHold);
        this.patience.signal.throwIfAborted();
      }
      steps.push(...page);
    }
    return steps;
  }

  /** Asks for a permit, or takes up the hold of the same call within `scope`, which may span several runs. */
  async permit(call: Call, scope = this.place.run): Promise<Permit> {
    const { tool, args, ...identity } = call;
    const key = await this.#run(heldCallKey, { keying: this.memos.keying, scope, tool, args });
    const fresh = { ...identity, run: this.place.run };
    const passed = await takeUpOrSend(this.memos, key, fresh, async ({ run, id, provider, model }, onHold) => {
      // An earlier run's approval is no way round a halt of this one.
      if (run !== this.place.run) await this.passAll([]);
      return this.pass({ id, stage: "decide", tool, args, provider, model }, onHold, run);
    });
    return passed ? { run: passed.run, decision: passed.id } : this.permit({ ...call, id: newId("call") }, scope);
  }

  /** Closes the permit of another agent's call, whose result has come to this one. It may have been closed meanwhile. */
  async reportFor(agent: string, place: Pick<Place, "run" | "instance">, act: Draft): Promise<void> {
    const context = { reportedBy: this.caller.name };
    await recordStep(this.core, { ...this.caller, name: agent }, sentFrom(act, place), context).catch((error) => {
      if (codeOf(error) !== "step_conflict") throw error;
    });
  }

  /** Closes a permit whose result will never come. */
  async abandon(decision: string, layer: Layer, message: string, mayHaveRun?: true): Promise<void> {
    await this.send({ id: newId("act"), stage: "act", decision, ok: false, mayHaveRun, error: { layer, message } });
  }

  #run<Input, Output>(task: Task<Input, Output>, input: Input): Promise<Output> {
    return this.core.pool.run(task, input, { lane: this.caller.name, bytes: sizeOf(input) });
  }

  #stoppage(run = this.place.run) {
    return stoppageOfRun(this.core, this.caller, run);
  }

  /** False once the client can wait no longer. */
  async #waitFor(review: string | undefined): Promise<boolean> {
    const { signal, holdMs } = this.patience;
    this.#holdsUntilMs ??= performance.now() + holdMs;
    const waitMs = this.#holdsUntilMs - performance.now();
    if (waitMs <= 0 || review === undefined || this.core.stopping.aborted) return false;
    await waitForReview(this.core, review, { waitMs: Math.min(waitMs, RESEND_HELD_MS), signal });
    signal.throwIfAborted();
    return true;
  }
}
