import { Attribution, failureOf } from "./attribution.js";
import { ChecksixError, DeniedError, HaltedError, RequestError } from "./errors.js";
import { proxyHeaders } from "./headers.js";
import { sendThroughHolds } from "./holds.js";
import { haltedBy, type Instance } from "./instance.js";
import { RandomizingRun } from "./randomization.js";
import { allows, StepSender } from "./send-step.js";
import { Standing, type Work } from "./standing.js";
import { pause, type Transport, unlessAborted } from "./transport.js";
import type {
  ActReport,
  Answer,
  Authors,
  Content,
  DecideOptions,
  ObserveOptions,
  OrientOptions,
  RespondOptions,
  StepBody,
  StepOptions,
  Usage,
} from "./types.js";

/** Time for a freeze to arrive, before a step that its drill refused is asked again. */
const AWAIT_FREEZE_MS = 500;

export interface RunOptions {
  /** Unique within the agent. A random one by default. */
  id?: string;
  /** A run of the same agent, whose halts and budget this one shares. */
  parentRun?: string;
  /** The same for another agent's run, from its `parentToken()`. */
  parentToken?: string;
  /** Runs of this agent that name the same one are the turns of one exchange, and share its history. */
  conversation?: string;
  /** Called when a step is held for a person or a quorum, before the wait. */
  onHold?(answer: Answer): void;
}

/** For a call that is left while it is held, and begun again later, perhaps by another process. */
export interface Resumable {
  /** Names the call, in place of `id`. The next attempt takes up its hold, but never a permit that was used. */
  attemptOf?: string;
  /** Throw here to leave. */
  onHold?(answer: Answer): void;
}

const SPENT = Symbol("spent");

export interface ToolContext {
  /** Fires on a halt. Pass it to whatever the tool waits on. */
  signal: AbortSignal;
  /** The id of the step that permitted this call. */
  decision: string;
  /** The answer to that step. */
  permit: Answer;
}

export type Tool<Args, Result> = (args: Args, context: ToolContext) => Result | Promise<Result>;

export interface ToolOptions<Result> extends DecideOptions, Resumable {
  /** What the call really cost. Without it, the estimate is charged. */
  usage?(result: Result): Usage;
  /** Changes what is reported of a result, for a tool that fails by returning or whose result is not worth keeping. */
  report?(result: Result): Partial<ActReport>;
  /** False lets the tool finish during a drill, as the same setting in the policy does. A real halt still aborts it. */
  interruptible?: boolean;
}

/** One task of an agent. Each method resolves when the agent may go on, and throws when it may not. */
export class Run extends RandomizingRun {
  readonly id: string;
  readonly #standing: Standing;
  readonly #sender: StepSender;
  readonly #attribution = new Attribution();
  readonly #lineage: Omit<RunOptions, "id" | "onHold">;
  readonly #onHold: RunOptions["onHold"];

  constructor(
    protected readonly transport: Transport,
    private readonly instance: Instance,
    { id = crypto.randomUUID(), onHold, ...lineage }: RunOptions,
  ) {
    super();
    this.id = id;
    this.#lineage = lineage;
    this.#onHold = onHold;
    this.#standing = new Standing(id);
    this.#sender = new StepSender(transport, instance, this.#standing);
    instance.watch(this.#standing);
  }

  /** Fires when the run must stop. Its reason is a `HaltedError`. Once the run may go on again, this is a new signal. */
  get signal(): AbortSignal {
    return this.#standing.signal;
  }

  observe(content: Content, options?: ObserveOptions): Promise<Answer> {
    return this.#step("observe", { content, ...options });
  }

  orient(content: Content, options?: OrientOptions): Promise<Answer> {
    return this.#step("orient", { content, ...options });
  }

  /** Asks for a permit. Report what came of it with `act`, or let `call` do both. Until then it is work in flight. */
  async decide(tool: string, args: unknown, options: DecideOptions & Resumable = {}): Promise<Answer> {
    const { attemptOf, onHold, ...fields } = options;
    const end = this.#begin({});
    try {
      for (let attempt = 0; ; attempt++) {
        const id = attemptOf === undefined ? fields.id : `${attemptOf}.${attempt}`;
        try {
          const permit = await this.#step("decide", { tool, args, ...fields, id }, { attemptOf, onHold });
          this.#standing.permits.add(permit.id);
          return permit;
        } catch (error) {
          if (error !== SPENT) throw error;
        }
      }
    } finally {
      await this.#finish(end);
    }
  }

  /** It is sent even after a halt, since it reports what has already happened. */
  async act(decision: string, report: ActReport): Promise<Answer> {
    const end = this.#begin({});
    this.#standing.permits.delete(decision);
    try {
      return await this.#step("act", { decision, ...report });
    } catch (error) {
      // The output cannot be checked, so the agent does not get it. The permit must still be closed.
      if (isTooBig(error)) await this.#step("act", { decision, ok: report.ok, usage: report.usage });
      throw error;
    } finally {
      await this.#finish(end);
    }
  }

  respond(content: Content, options?: RespondOptions): Promise<Answer> {
    return this.#step("respond", { content, ...options });
  }

  /** Wraps a tool, so that each call needs a permit and reports its result. */
  tool<Args, Result>(
    name: string,
    tool: Tool<Args, Result>,
    options?: Omit<ToolOptions<Result>, "id">,
  ): (args: Args) => Promise<Result> {
    return (args) => this.call(name, args, tool, options);
  }

  /** Decides, runs the tool, and reports the act. */
  async call<Args, Result>(
    name: string,
    args: Args,
    tool: Tool<Args, Result>,
    { usage, report, interruptible, ...options }: ToolOptions<Result> = {},
  ): Promise<Result> {
    const mayRecur = (options.id ?? options.attemptOf) !== undefined;
    const startId = options.startId ?? (mayRecur ? crypto.randomUUID() : undefined);
    const permit = await this.decide(name, args, { ...options, startId });
    const decision = permit.id;
    const mayFinish = interruptible === false || permit.interruptible === false;
    const signal = mayFinish ? this.#standing.realSignal : this.signal;
    const end = this.#begin({ finishing: mayFinish ? name : undefined });
    try {
      let output: Result;
      try {
        this.signal.throwIfAborted();
        output = await tool(args, { signal, decision, permit });
      } catch (error) {
        // A tool that was aborted throws whatever its library likes. The halt is the real cause.
        const halt = signal.aborted ? signal.reason : undefined;
        await this.act(decision, { ok: false, error: failureOf(error) }).catch((refusal) => {
          throw halt ?? refusal;
        });
        throw halt ?? error;
      }
      await this.#reportResult(decision, () => ({ ok: true, output, usage: usage?.(output), ...report?.(output) }));
      return output;
    } finally {
      await this.#finish(end);
    }
  }

  /** Runs work that needs no permit, such as a model call. The instance is not `stopped` until it has settled. */
  async track<Result>(work: (signal: AbortSignal) => Result | Promise<Result>): Promise<Result> {
    const end = this.begin();
    const { signal } = this;
    try {
      // The halt is thrown whatever the work made of the signal, and even if it was released since.
      return await (async () => work(signal))().finally(() => signal.throwIfAborted());
    } finally {
      await this.#finish(end);
    }
  }

  /** The same for work that is not one promise, such as a stream. Call what it returns when the work has ended. */
  begin(): () => void {
    this.instance.watch(this.#standing);
    this.signal.throwIfAborted();
    return this.#begin({});
  }

  /** Waits until the halt is released, or Checksix is back. It throws for a check's halt, which only a person lifts. */
  async resumed(signal?: AbortSignal): Promise<void> {
    const { stoppage } = this.#standing;
    if (!stoppage) return;
    if (stoppage.reason !== "kill_switch" && stoppage.reason !== "supervisor_unreachable") throw stoppage;
    this.instance.watch(this.#standing);
    const letGo = this.instance.hold();
    const lifted = this.#standing.lifted();
    await (signal ? unlessAborted(lifted, signal) : lifted).finally(letGo);
  }

  /** Waits for the end of a drill, if there is one. It throws if the run is stopped for real, now or meanwhile. */
  async sitOutDrill(): Promise<void> {
    const { realSignal } = this.#standing;
    realSignal.throwIfAborted();
    await this.resumed(realSignal);
  }

  /** Hand it to another agent, whose run then shares this one's halts and budget. */
  async parentToken(): Promise<string> {
    const path = `/v1/runs/${encodeURIComponent(this.id)}/parent-token`;
    return (await this.transport.call<{ parentToken: string }>("POST", path, { signal: this.signal })).parentToken;
  }

  /** For a provider's client that points at the model proxy, so that its requests count in this run, and once. */
  headers(): Record<string, string> {
    const { conversation, parentRun, parentToken } = this.#lineage;
    const parent = { "parent-run": parentRun, "parent-token": parentToken };
    return proxyHeaders({ run: this.id, instance: this.instance.name, conversation, ...parent });
  }

  /** For adapters: which other agents wrote the end of a history. */
  findAuthors(history: object): Promise<Authors | undefined> {
    this.instance.watch(this.#standing);
    return this.#sender.findAuthors(this.id, { ...history, parentToken: this.#lineage.parentToken });
  }

  /** As the client's. */
  sign(text: string): string {
    return this.transport.sign(text);
  }

  /** Call it when the task is over, so that the run is no longer watched. */
  end(): void {
    this.#standing.ended = true;
    this.#standing.permits.clear();
    this.instance.review(this.#standing);
  }

  stop(error: HaltedError): void {
    this.#standing.stop(error);
  }

  #begin(work: Work): () => void {
    const letGo = this.instance.hold();
    this.#standing.work.add(work);
    return () => {
      if (!this.#standing.work.delete(work)) return;
      letGo();
      this.instance.review(this.#standing);
    };
  }

  async #finish(end: () => void): Promise<void> {
    end();
    if (this.#standing.stoppage) await this.instance.lastWord(this.#standing);
  }

  /** A result that cannot be sent is not checked, so the agent does not get it. Its permit is closed all the same. */
  async #reportResult(decision: string, report: () => ActReport): Promise<void> {
    try {
      await this.act(decision, report());
    } catch (error) {
      if (error instanceof HaltedError || error instanceof DeniedError) throw error;
      if (!isTooBig(error)) await this.act(decision, { ok: true });
      const message = `The tool ran, but its result could not be reported: ${failureOf(error).message}`;
      throw error instanceof RequestError
        ? Object.assign(error, { message })
        : new ChecksixError(message, { cause: error });
    }
  }

  async #step(
    stage: StepBody["stage"],
    fields: StepOptions & Record<string, unknown>,
    resumable: Resumable = {},
  ): Promise<Answer> {
    const id = fields.id ?? crypto.randomUUID();
    const body = this.#attribution.complete({
      ...fields,
      ...this.#lineage,
      id,
      run: this.id,
      stage,
      instance: this.instance.name,
    });
    try {
      return await (stage === "act" ? this.#report(body) : this.#ask(body, resumable));
    } catch (error) {
      // It takes a new id, since a refusal stands. An id of the program's own cannot be changed.
      const mayAskAgain = stage !== "act" && (fields.id === undefined || resumable.attemptOf !== undefined);
      if (mayAskAgain && error instanceof HaltedError && this.instance.isFrozenFor(error.details.halt)) {
        await pause(AWAIT_FREEZE_MS, this.signal);
        return this.#step(stage, fields, resumable);
      }
      if (error instanceof HaltedError) this.stop(error);
      await this.instance.lastWord(this.#standing);
      throw error;
    }
  }

  async #ask(body: StepBody, resumable: Resumable): Promise<Answer> {
    const standing = this.#standing;
    this.instance.watch(standing);
    // A stopped run asks all the same, since only the server knows whether it was released or reopened.
    const signal = standing.stoppage ? undefined : standing.signal;
    let held = false;
    const send = async () => {
      const sent = this.#sender.send(body, signal);
      try {
        const answer = await (signal ? unlessAborted(sent, signal) : sent);
        if (answer.spent && resumable.attemptOf !== undefined) throw SPENT;
        if (answer.outcome !== "halt") this.#goOnAfter(answer);
        if (answer.outcome === "hold" && signal && !held)
          for (const onHold of [this.#onHold, resumable.onHold]) onHold?.(answer);
        held = answer.outcome === "hold";
        return answer;
      } catch (error) {
        if (body.stage === "decide") this.#handBack(sent);
        throw error;
      }
    };
    if (!signal) {
      const first = await send();
      return first.outcome === "hold" ? this.#ask(body, resumable) : permission(first);
    }
    return permission(await sendThroughHolds(this.transport, send, signal));
  }

  /** A halt that was recorded after this step may arrive before its answer. The halt wins. */
  #goOnAfter(answer: Answer): void {
    const halt = this.instance.haltOver(this.#standing);
    if (halt && (halt.seq === undefined || halt.seq > answer.seq)) throw haltedBy(halt);
    this.#standing.lift();
  }

  /** Closes a permit that arrived too late to be used, so that no receipt shows it as open. */
  #handBack(sent: Promise<Answer>): void {
    const error = { layer: "gateway", message: "The run was stopped before the tool started." } as const;
    sent
      .then((answer) => (allows(answer) && !answer.spent ? this.act(answer.id, { ok: false, error }) : undefined))
      .catch(() => {})
      .finally(this.#begin({}));
  }

  async #report(body: StepBody): Promise<Answer> {
    const answer = await sendThroughHolds(this.transport, () => this.#sender.send(body), this.signal);
    if (answer.outcome !== "halt" || !answer.halt?.drill) return permission(answer);
    // The loop goes on after a drill, and would run a finished tool again if its result were lost.
    if (!this.instance.isFrozenFor(answer.halt)) this.stop(haltFrom(answer));
    if (answer.findings.some(({ action }) => action !== "shadow" && action !== "flag")) throw new DeniedError(answer);
    return answer;
  }
}

const isTooBig = (error: unknown): boolean =>
  error instanceof RequestError && ["body_too_large", "body_too_deep"].includes(error.code);

const haltFrom = (answer: Answer): HaltedError =>
  new HaltedError(answer.reason ?? "check_failed", answer.message, { halt: answer.halt, answer });

/** Throws unless the answer allows the step. An unknown outcome counts as a halt. */
function permission(answer: Answer): Answer {
  if (allows(answer)) return answer;
  throw answer.outcome === "deny" ? new DeniedError(answer) : haltFrom(answer);
}
