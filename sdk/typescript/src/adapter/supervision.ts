// What the adapters of all frameworks share: one agent's part in a task.
import type { Checksix } from "../client.js";
import { ChecksixError, DeniedError, HaltedError } from "../errors.js";
import { Run, type Tool, type ToolOptions } from "../run.js";
import type { Answer, Content, ObserveOptions } from "../types.js";
import { UnnamedConversation } from "./conversation.js";
import {
  type Call,
  enclosingTool,
  type Handoff,
  type Member,
  type RunningTool,
  runningTools,
  type TaskState,
} from "./handoff.js";
import type { Giver, History } from "./history.js";
import { fromPeer, type News, Reading } from "./reading.js";
import { fingerprint } from "./recent.js";
import { ToolsAtWork } from "./tools-at-work.js";

export interface AdapterOptions {
  /** Keeps streamed text back until it has passed its checks. Set it if the policy can deny or hold a response. */
  holdText?: boolean;
  /** Names the exchange with a user that this task is a turn of. */
  conversation?: string;
}

export interface CallOptions<Result> extends Pick<ToolOptions<Result>, "report"> {
  /** The framework's own. */
  signal?: AbortSignal;
  /** Makes a result of a denial, for the model to read. Without it, a `DeniedError` is thrown. */
  refuse?(text: string): Result;
  /** Whether the result passes the task to another agent. */
  handsOff?(result: Result): boolean;
  /** Given if the framework can pause at this call, and later begin it again. It throws to pause. */
  pause?(hold: Answer): void;
}

export const either = (signal: AbortSignal, other: AbortSignal | undefined): AbortSignal =>
  other ? AbortSignal.any([signal, other]) : signal;

const isDrill = (error: unknown): boolean => error instanceof HaltedError && error.drill;

/** Frameworks show a tool's error to the model and go on. Any of ours but a denial or a drill must end the loop. */
export const endsLoop = (error: unknown): error is ChecksixError =>
  error instanceof ChecksixError && !(error instanceof DeniedError) && !isDrill(error);

const HELD = Symbol("held");
const nameOf = (call: Call): string => `call_${fingerprint(call)}`;

export class Supervision implements Member {
  readonly run: Run;
  readonly reading: Reading;
  /** Fires with the error that ends the agent's loop. */
  readonly ended = new AbortController();
  /** For its histories. */
  readonly knownCalls = new Set<string>();
  readonly #ownsRun: boolean;
  readonly #unnamed: UnnamedConversation | undefined;
  /** Permits that were taken to learn of a hold, and whose tools have yet to start. */
  readonly #unused = new Set<string>();
  /** By the call's name: the start for which `isHeld` has asked. */
  readonly #startsAhead = new Map<string, string>();
  #hasBegun = false;
  /** Of the permit of the latest call that gave it work. */
  #givenSeq = 0;
  #joining: Promise<unknown> = Promise.resolve();

  constructor(
    readonly task: TaskState,
    readonly by: Checksix | Run,
    readonly agent: string,
  ) {
    this.#ownsRun = !(by instanceof Run);
    this.run =
      by instanceof Run ? by : by.run({ id: task.id, ...(task.conversation && { conversation: task.conversation }) });
    if (this.#ownsRun && task.conversation === undefined) this.#unnamed = new UnnamedConversation(task.id);
    this.reading = new Reading(this.agent, task.id, this.run.id, this.#ownsRun ? task.conversation : undefined);
    this.rest();
  }

  /** Frameworks do not say when a loop fails, so a run that the adapter made is ended after each piece of work. */
  rest(): void {
    if (this.#ownsRun) this.run.end();
  }

  /** Ends the agent's loop. It gives the error to throw, once the tools that run beside it have ended. */
  end(error: Error): Promise<Error> {
    this.ended.abort(error);
    const tool = enclosingTool();
    if (tool && tool.giver !== this) tool.failure ??= error;
    return (tool ?? this.task).atWork.outlast(error);
  }

  /** Sits out drills. Work that one cuts short is begun again, unless it may have changed something. */
  async attempt<Result>(work: () => Promise<Result>, mayRepeat = () => true): Promise<Result> {
    for (;;) {
      try {
        this.ended.signal.throwIfAborted();
        await this.run.sitOutDrill();
        return await work();
      } catch (error) {
        if (endsLoop(error)) throw await this.end(error);
        if (!isDrill(error) || !mayRepeat()) throw error;
      } finally {
        this.rest();
      }
    }
  }

  findAuthors(history: History, news = this.reading.news(history.items)): Promise<void> {
    const hasUnknownWords = news.some(({ item, source }) => item.role === "assistant" && source.kind === "EXTERNAL");
    return history.findAuthors(this.run, hasUnknownWords);
  }

  /** Has everything checked that the model is about to read for the first time. */
  async read(history: History): Promise<void> {
    await this.handBack();
    const news = this.reading.news(history.items);
    await this.#readNews(history, news);
    // The halt ended before any step met it.
    if (history.isWithheld) await this.#readNews(history, news);
    history.markRead();
    this.#hasBegun = true;
    const scope = enclosingTool() ?? this.task;
    if (scope.handoff?.giver === this) scope.handoff = undefined;
  }

  async #readNews(history: History, news: News[]): Promise<void> {
    await this.findAuthors(history, news);
    this.#unnamed?.read(history);
    const prompt = news.findLast(({ source }) => source.channel === "user");
    const { giver } = history;
    const isPromptRead = await this.#join(prompt, giver?.isLasting ? undefined : giver);
    const parent = giver?.isLasting && this.#ownsRun && { parentToken: giver.parentToken };
    for (const each of news) {
      const source = (each.source.kind === "EXTERNAL" && history.sourceOf(each.item)) || each.source;
      if (each !== prompt || !isPromptRead) await this.#observe(each.content, { source, ...parent });
      each.markRead();
    }
  }

  /** Asks for a permit, runs the tool and reports its result. */
  async call<Result>(
    call: Call,
    work: (signal: AbortSignal) => Promise<Result>,
    { signal: given, refuse, report, handsOff, pause }: CallOptions<Result> = {},
  ): Promise<Result> {
    const outer = enclosingTool();
    let mayPause = pause !== undefined && outer?.mayPause !== false;
    const handoff: Handoff = { giver: this, call, seq: 0, receivers: new Set() };
    const tool: RunningTool = { ...handoff, receivers: new Set(), ended: false, mayPause, atWork: new ToolsAtWork() };
    let [hasStarted, hasReturned] = [false, false];
    let called: Promise<Result>;
    const attemptOf = pause && nameOf(call);
    const options: ToolOptions<Result> = {
      attemptOf,
      startId: attemptOf && this.#takeStart(attemptOf),
      onHold(hold) {
        if (mayPause) pause?.(hold);
        mayPause = false;
      },
      report: (result) => ({
        source: tool.answerSeq === undefined ? undefined : fromPeer(tool.answerSeq),
        ...report?.(result),
      }),
    };
    const start: Tool<unknown, Result> = async (_args, { signal, decision, permit }) => {
      hasStarted = true;
      (outer ?? this.task).atWork.add(called);
      this.#unused.delete(decision);
      handoff.seq = tool.seq = permit.seq;
      // To begin an approved call again would take a second approval.
      tool.mayPause &&= permit.review === undefined;
      try {
        // The app may have given the call up while it was held.
        given?.throwIfAborted();
        const result = await runningTools.run(tool, work, either(signal, given));
        hasReturned = true;
        if (tool.failure) throw tool.failure;
        return result;
      } catch (error) {
        throw tool.failure ?? error;
      } finally {
        tool.ended = true;
      }
    };
    const send = async () => {
      if (!this.#hasBegun) await this.#join();
      this.reading.called(call.id);
      this.#unnamed?.called(call.id);
      called = this.run.call(call.tool, call.args, start, options);
      return called;
    };
    try {
      const result = await this.attempt(send, () => !hasStarted);
      if (handsOff?.(result)) (outer ?? this.task).handoff = handoff;
      return result;
    } catch (error) {
      if (!refuse || !(error instanceof DeniedError || isDrill(error))) throw error;
      const { reason, message } = error as DeniedError | HaltedError;
      const what = hasReturned ? "withheld the result of" : hasStarted ? "cut short" : "denied";
      return refuse(`Checksix ${what} this call (${reason}): ${message}`);
    }
  }

  /** For a framework that must know of a pause before the tool starts. Any other refusal is met again by `call`. */
  async isHeld(call: Call): Promise<boolean> {
    if (enclosingTool()?.mayPause === false) return false;
    const onHold = () => {
      throw HELD;
    };
    const attemptOf = nameOf(call);
    const startId = this.#takeStart(attemptOf);
    this.#startsAhead.set(attemptOf, startId);
    const ask = () => this.run.decide(call.tool, call.args, { attemptOf, startId, onHold });
    try {
      this.#unused.add((await this.attempt(ask)).id);
      return false;
    } catch (error) {
      return error === HELD;
    }
  }

  /** Closes the permits of `isHeld` whose tools the framework did not start after all. */
  async handBack(): Promise<void> {
    const error = { layer: "agent", message: "The tool was not started." } as const;
    for (const decision of this.#unused) {
      this.#unused.delete(decision);
      await this.run.act(decision, { ok: false, error }).catch(() => {});
      this.rest();
    }
  }

  async asParentOf(agent: string): Promise<object> {
    if (agent === this.agent) return { parentRun: this.run.id };
    return this.attempt(async () => ({ parentToken: await this.run.parentToken() }));
  }

  #takeStart(name: string): string {
    const startId = this.#startsAhead.get(name) ?? crypto.randomUUID();
    this.#startsAhead.delete(name);
    return startId;
  }

  /** Takes up work that another agent has given. True if that took in the prompt. No other step may overtake it. */
  #join(prompt?: News, found?: Giver): Promise<boolean> {
    const joined = this.#joining.then(async () => {
      const tool = enclosingTool();
      const { handoff } = tool ?? this.task;
      // An agent that has been at work before is not the receiver of a handoff that another has taken up.
      const isMeant = handoff && (!this.#hasBegun || handoff.receivers.size === 0);
      const given = isMeant ? handoff : tool;
      // The server knows of a later handoff than this process does.
      if (found && found.seq > Math.max(this.#givenSeq, given?.seq ?? 0)) {
        await this.#receive(found.seq, found.content, async () => ({ parentToken: found.parentToken }));
        handoff?.receivers.add(this);
      }
      if (!given || given.giver.run === this.run || given.receivers.has(this)) return false;
      if (given === tool && handoff?.receivers.has(this)) return false;
      const task = given === tool ? prompt?.content : undefined;
      const content = task ?? { tool: given.call.tool, args: given.call.args };
      await this.#receive(given.seq, content, () => given.giver.asParentOf(this.agent));
      given.receivers.add(this);
      return task !== undefined;
    });
    this.#joining = joined.catch(() => {});
    return joined;
  }

  async #receive(seq: number, content: Content, parentOf: () => Promise<object>): Promise<void> {
    const source = fromPeer(seq, "handoff");
    // In an outage, a watched giver may have no run on the server.
    const parent = this.#ownsRun && seq > 0 ? await parentOf() : {};
    // Only this step names the parent, so that a held call has the same body after a restart.
    await this.#observe(content, { source, ...parent });
    this.#givenSeq = Math.max(this.#givenSeq, seq);
  }

  /** A run's first step fixes its conversation, and that step is an observation. */
  #observe(content: Content, options: ObserveOptions): Promise<Answer> {
    return this.run.observe(content, { ...options, ...(this.#unnamed && { conversation: this.#unnamed.name }) });
  }
}
