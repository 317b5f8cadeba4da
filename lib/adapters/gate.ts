import { newId } from "@/lib/base/ids";
import { canonicalJson, type Json } from "@/lib/base/json";
import type { Layer } from "@/lib/base/layers";
import { parse } from "@/lib/base/parse";
import { SECOND_MS } from "@/lib/base/time";
import type { Core } from "@/lib/features/core";
import type { AgentCaller } from "@/lib/features/fleet/people/caller";
import { waitForReview } from "@/lib/features/reviews/wait-for-review";
import type { StepAnswer } from "@/lib/features/runs/step-entry";
import type { StepFields } from "@/lib/formats/conversation/steps";
import { recordStep } from "@/lib/pipeline/record-step";
import { stoppageOfRun } from "@/lib/pipeline/run-stoppage";
import type { Circumstances } from "@/lib/rules/check";
import { verdictOf } from "@/lib/rules/judge";
import { type StepInput, stepSchema } from "@/lib/rules/step";
import { allows } from "@/lib/rules/vocabulary";
import { Memos } from "./memos";
import { Refusal } from "./refusal";

/** A held step is sent again this often, which is how its wait learns of a halt. */
const RESEND_HELD_MS = SECOND_MS;

export type Place = Pick<StepInput, "run" | "instance" | "parentRun" | "parentToken"> & {
  /** An earlier turn of the run's conversation. */
  follows?: string;
};

export interface Patience {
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
    private readonly background?: Circumstances,
  ) {
    this.memos = new Memos(core, caller.name);
  }

  /** Records a step, whatever its answer. */
  async send(fields: StepFields): Promise<StepAnswer> {
    const step = parse(stepSchema, Object.assign({}, fields, this.place));
    return recordStep(this.core, this.caller, step, { follows: this.place.follows, background: this.background });
  }

  /** Resolves with the step's id when the agent may go on, and throws a `Refusal` when it may not. */
  async pass(fields: StepFields, onHold?: (id: string) => Promise<void>): Promise<string> {
    const sizeBefore = this.core.writer.size;
    let answer = await this.send(fields);
    if (answer.outcome === "halt" && answer.seq <= sizeBefore && !(await this.#stoppage())) {
      // The answer is that of an earlier attempt, under a halt that has been lifted. An act is never reported twice.
      // Every later attempt arrives at the same new id, so that it can take up a hold.
      if (fields.stage !== "act") return this.pass({ ...fields, id: `${fields.stage}_after_${answer.seq}` }, onHold);
      if (answer.reason !== "kill_switch") return fields.id;
      answer = { ...answer, ...verdictOf(answer.findings) };
      // No review was opened under the halt, so there is none to wait for.
      if (answer.outcome === "hold") answer = { ...answer, outcome: "deny" };
    }
    if (answer.outcome === "hold") await onHold?.(fields.id);
    while (answer.outcome === "hold" && (await this.#waitFor(answer.review))) answer = await this.send(fields);
    if (!allows(answer.outcome)) throw new Refusal(answer);
    return fields.id;
  }

  /** Sends the steps in one commit, and refuses a stopped run even if there are none. A halt is thrown first. */
  async passAll(steps: StepFields[]): Promise<void> {
    const passing: Promise<unknown>[] = steps.map((step) => this.pass(step));
    const standing = this.#stoppage().then((stoppage) => stoppage && Promise.reject(new Refusal(stoppage)));
    const settled = await Promise.allSettled([...passing, standing]);
    const errors = settled.flatMap((result) => (result.status === "rejected" ? [result.reason] : []));
    if (errors.length > 0) throw errors.find((error) => error?.outcome === "halt") ?? errors[0];
  }

  /**
   * Asks for a permit, and resolves with the decision's id. These clients give each attempt a new id, so a call
   * that was held earlier is known by its tool and arguments.
   */
  async permit(call: { id: string; tool: string; args: Json; provider?: string; model?: string }): Promise<string> {
    const { memos, place } = this;
    const heldKey = memos.keyOf("held", place.run, call.tool, canonicalJson(call.args));
    const unusedKey = (id: string) => memos.keyOf("unused", place.run, id);
    const earlier = await memos.get<Pick<typeof call, "id" | "provider" | "model">>(heldKey);
    let held = earlier !== undefined && (await memos.get(unusedKey(earlier.id))) !== undefined;
    const step = { ...call, ...(held && earlier), stage: "decide" } as const;
    let heldAs = step.id;
    const remember = async (id: string) => {
      if (held && id === heldAs) return;
      [held, heldAs] = [true, id];
      await memos.write([
        [heldKey, { id, provider: step.provider, model: step.model }],
        [unusedKey(id), true],
      ]);
    };
    try {
      const id = await this.pass(step, remember);
      // Two attempts may have waited on one approval, which permits one call.
      if (!held || (await memos.claim(unusedKey(heldAs)))) return id;
    } catch (error) {
      if (held && error instanceof Refusal && error.outcome === "deny") await memos.claim(unusedKey(heldAs));
      throw error;
    }
    return this.permit({ ...call, id: newId("call") });
  }

  /** Closes a permit whose result will never come. */
  async abandon(decision: string, layer: Layer, message: string): Promise<void> {
    await this.send({ id: newId("act"), stage: "act", decision, ok: false, error: { layer, message } });
  }

  #stoppage() {
    return stoppageOfRun(this.core, this.caller, this.place.run);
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
