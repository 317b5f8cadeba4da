import { DeniedError, HaltedError } from "./errors.js";
import { Evidence, failureOf } from "./evidence.js";
import { sendThroughHolds } from "./holds.js";
import { RandomizingRun } from "./randomization.js";
import type { SignalListener } from "./signal.js";
import type { Transport } from "./transport.js";
import type {
  ActReport,
  Answer,
  Content,
  DecideOptions,
  ObserveOptions,
  OrientOptions,
  RespondOptions,
  StepBody,
  StepOptions,
  Usage,
} from "./types.js";

export interface RunOptions {
  /** Unique within the agent. A random one by default. */
  id?: string;
  /** A run of the same agent, whose halts and budget this one shares. */
  parentRun?: string;
  /** The same for another agent's run, from its `parentToken()`. */
  parentToken?: string;
}

export interface ToolContext {
  /** Fires on a halt. Pass it to whatever the tool waits on. */
  signal: AbortSignal;
  /** The id of the step that permitted this call. */
  decision: string;
}

export type Tool<Args, Result> = (args: Args, context: ToolContext) => Result | Promise<Result>;

export interface ToolOptions<Result> extends DecideOptions {
  /** What the call really cost. Without it, the estimate is charged. */
  usage?(result: Result): Usage;
}

/** One task of an agent. Each method resolves when the agent may go on, and throws when it may not. */
export class Run extends RandomizingRun {
  readonly id: string;
  readonly #stopped = new AbortController();
  readonly #evidence = new Evidence();
  readonly #lineage: Omit<RunOptions, "id">;

  constructor(
    protected readonly transport: Transport,
    private readonly listener: SignalListener,
    private readonly instance: string,
    { id = crypto.randomUUID(), ...lineage }: RunOptions,
  ) {
    super();
    this.id = id;
    this.#lineage = lineage;
    listener.watch(this);
  }

  /** Fires when the run must stop. Its reason is a `HaltedError`. */
  get signal(): AbortSignal {
    return this.#stopped.signal;
  }

  observe(content: Content, options?: ObserveOptions): Promise<Answer> {
    return this.#step("observe", { content, ...options });
  }

  orient(content: Content, options?: OrientOptions): Promise<Answer> {
    return this.#step("orient", { content, ...options });
  }

  /** Asks for a permit. Report what came of it with `act`, or let `call` do both. */
  decide(tool: string, args: unknown, options?: DecideOptions): Promise<Answer> {
    return this.#step("decide", { tool, args, ...options });
  }

  /** It is sent even after a halt, since it reports what has already happened. */
  act(decision: string, report: ActReport): Promise<Answer> {
    return this.#step("act", { decision, ...report });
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
    { usage, ...options }: ToolOptions<Result> = {},
  ): Promise<Result> {
    const { id: decision } = await this.decide(name, args, options);
    let output: Result;
    try {
      this.signal.throwIfAborted();
      output = await tool(args, { signal: this.signal, decision });
    } catch (error) {
      await this.act(decision, { ok: false, error: failureOf(error) });
      throw error;
    }
    await this.act(decision, { ok: true, output, usage: usage?.(output) });
    return output;
  }

  /** Hand it to another agent, whose run then shares this one's halts and budget. */
  async parentToken(): Promise<string> {
    const path = `/v1/runs/${encodeURIComponent(this.id)}/parent-token`;
    return (await this.transport.call<{ parentToken: string }>("POST", path, { signal: this.signal })).parentToken;
  }

  /** Call it when the task is over, so that the run is no longer watched. */
  end(): void {
    this.listener.forget(this);
  }

  stop(error: HaltedError): void {
    this.#stopped.abort(error);
  }

  async #step(stage: StepBody["stage"], fields: StepOptions & Record<string, unknown>): Promise<Answer> {
    const id = fields.id ?? crypto.randomUUID();
    const body = this.#evidence.complete({
      ...fields,
      ...this.#lineage,
      id,
      run: this.id,
      stage,
      instance: this.instance,
    });
    const signal = stage === "act" ? undefined : this.signal;
    const send = async () => ({ ...(await this.transport.call<Answer>("POST", "/v1/steps", { body, signal })), id });
    try {
      const answer = await sendThroughHolds(this.transport, send, this.signal);
      if (answer.outcome === "deny") throw new DeniedError(answer);
      // Only a known permission lets the agent go on.
      if (answer.outcome !== "proceed" && answer.outcome !== "flag") {
        throw new HaltedError(answer.reason ?? "check_failed", answer.message, { halt: answer.halt, answer });
      }
      return answer;
    } catch (error) {
      if (error instanceof HaltedError) this.stop(error);
      throw error;
    }
  }
}
