import { setTimeout as sleep } from "node:timers/promises";
import type { Draft } from "@/lib/adapters/drafts";
import { Gate, type Place } from "@/lib/adapters/gate";
import { Refusal } from "@/lib/adapters/refusal";
import { newId } from "@/lib/base/ids";
import { codeOf, Problem } from "@/lib/base/problem";
import { MINUTE_MS, SECOND_MS } from "@/lib/base/time";
import type { Service } from "@/lib/features/core";
import { agentNamed, rosterView } from "@/lib/features/fleet/agents/roster";
import { REQUEST_TO_MODEL } from "@/lib/rules/checks/budget";
import { nameField } from "@/lib/rules/fields";
import { mayStopText } from "@/lib/rules/judging/may-stop-text";
import type { Policy } from "@/lib/rules/policy/schema";
import { statedCost } from "@/lib/rules/run/cost";
import addNote from "./add-note.worker";
import { type Claim, claimBudget } from "./budget-claims";
import { Conversation, type News, type Purpose } from "./conversation/conversation";
import { McpApprovals } from "./conversation/mcp-approvals";
import type { Setback } from "./conversation/retries";
import { Denials } from "./denials";
import type { Flight } from "./flight";
import { type Question, type ReadReply, usageOf } from "./read-reply";
import readRequest, { type Endpoint, type ReadRequest } from "./read-request.worker";

/** Node's `fetch` gives up on an answer after five minutes, and its caller then pays for the request again. */
export const MAX_HOLD_WAIT_MS = 4 * MINUTE_MS;
/** A halt must end a stream even while the store cannot record what it cut. */
const MAX_WAIT_FOR_CUT_MS = 250;
/** With these a provider refuses the body itself, and would do so again. */
const BODY_AT_FAULT = new Set<number | undefined>([400, 413, 422]);
const BUDGET_IN_USE = "Other requests, still unanswered, may use what is left of the budget.";

/** Each agent's requests that were cut and are not recorded yet. Its next must meet their cost, and find their run. */
const unsettledCuts: Service<Map<string, Set<Promise<void>>>> = { create: () => new Map() };

function setbackOf(cause: unknown): Setback | undefined {
  if (!(cause instanceof Refusal)) return "failed";
  return cause.outcome === "halt" ? "halted" : cause.outcome === "hold" ? "held" : undefined;
}

const requestStep = (): Draft => ({ id: newId("orient"), stage: "orient", content: REQUEST_TO_MODEL });

function milestone() {
  let reach = () => {};
  const reached = new Promise<void>((resolve) => {
    reach = resolve;
  });
  return { reached, reach };
}

/** One request to a model and its reply, as steps. It ends with `release`, `stored`, `giveUp` or `fail`. */
export class Exchange {
  readonly #gate: Gate;
  readonly #approvals: McpApprovals;
  readonly #denials: Denials;
  readonly #ended = milestone();
  readonly #charged = milestone();
  #admitted = false;
  #wasCut = false;
  /** By a rule. The same request again then goes on in this run, where the model can put things right. */
  #wasDenied = false;
  #replyRecorded = false;

  /** Reads the request, finds its run and begins the flight. */
  static async open(flight: Flight, purpose: Purpose, endpoint: Endpoint): Promise<Exchange> {
    const { call, client, body, choice } = flight;
    const { core, caller } = call;
    const keying = { agent: caller.name, digestKey: core.digestKey() };
    const request = await flight.run(readRequest, {
      ...endpoint,
      keying,
      providerKeys: choice.keys,
      body,
      client,
      relinks: !core.knowsDigestAt(1),
    });
    const { expects, continues, outline } = request;
    const providerKey = flight.chooseUpstream(request.model).key;
    const question = {
      keying,
      providerKey,
      protocol: endpoint.protocol,
      expects,
      continues,
      next: outline.trail.next,
      setting: outline.traces.setting,
    };
    const conversation = new Conversation(flight, purpose, request);
    const cuts = core.service(unsettledCuts).get(caller.name) ?? new Set();
    core.service(unsettledCuts).set(caller.name, cuts);
    await Promise.all(cuts);
    return new Exchange(flight, request, question, conversation, await conversation.open(), cuts);
  }

  private constructor(
    private readonly flight: Flight,
    readonly request: ReadRequest,
    readonly question: Question,
    private readonly conversation: Conversation,
    private readonly news: News,
    cuts: Set<Promise<void>>,
  ) {
    const [{ core, caller }, { run, follows, parentId, sdk }] = [flight.call, news];
    const { run: named, parentRun, parentToken, conversation: name } = flight.client;
    const family = { follows, parentId, parentRun, parentToken, conversation: name };
    const place: Place = {
      run,
      ...family,
      byProxy: named !== undefined || undefined,
      instance: flight.begin(run, sdk),
    };
    const patience = { signal: flight.signal, holdMs: MAX_HOLD_WAIT_MS };
    this.#gate = new Gate(core, caller, place, patience, request.background);
    this.#approvals = new McpApprovals(this.#gate);
    this.#denials = new Denials(this.#gate.memos, follows === undefined ? [name ?? run] : [name ?? run, follows]);
    flight.signal.addEventListener("abort", () => {
      this.#wasCut = true;
      const { reached } = this.#ended;
      cuts.add(reached);
      reached.then(() => cuts.delete(reached));
    });
  }

  /** Records what is new in the request. Resolves with the run's name when the request may go to the model. */
  async admit(): Promise<string> {
    const [gate, { purpose }, { run, follows, approvals }] = [this.#gate, this.conversation, this.news];
    const steps = await gate.passMost(this.conversation.newSteps(gate));
    // A run begins with a step, and until then no halt or budget can find it.
    const needsStep = purpose === "embeddings" || (purpose === "reply" && steps.length === 0 && follows !== undefined);
    if (needsStep) steps.push(requestStep());
    const [, claim] = await Promise.all([
      gate.passAll(steps),
      purpose === "storage" ? ("claimed" as const) : this.#claimBudget(run),
      this.conversation.rememberAsked(),
    ]);
    await this.#meetBudgets(needsStep && claim === "spent" ? "claimed" : claim);
    await this.#approvals.take(approvals);
    this.#admitted = true;
    return run;
  }

  /** For `Flight.send`. The model is also told of the calls that a rule has denied since it last spoke. */
  async bodies(): Promise<Pick<ReadRequest, "masked" | "rewritten">> {
    const { flight, request, question } = this;
    const mayBeDenied = this.conversation.purpose === "reply" && (await this.#policy()).rules;
    const note = mayBeDenied && (await this.#denials.takeNote());
    if (!note) return request;
    const noted = (body: Uint8Array) => flight.run(addNote, { protocol: question.protocol, body, note });
    const { masked = flight.body, rewritten } = request;
    return { masked: await noted(masked), rewritten: rewritten && (await noted(rewritten)) };
  }

  async mayStopText(): Promise<boolean> {
    return mayStopText(await this.#policy());
  }

  /** Records the reply. Resolves when all of it may go to the client. */
  async release(reply: ReadReply): Promise<void> {
    const gate = this.#gate;
    const mayStopText = await this.mayStopText();
    const results = await this.#approvals.results(reply.results, { isWhole: true });
    this.#replyRecorded = true;
    const calls = reply.calls.flatMap((call, at) => {
      const written = reply.writings.calls[at];
      return this.#isLeftToAdapter(call) || !written ? [] : [{ call, written, decision: newId("call") }];
    });
    const rememberCalls = () => this.conversation.rememberCalls(calls);
    const mayWait = calls.length > 0 || results.length > 0 || mayStopText;
    const answered = () => this.conversation.rememberAnswered();
    // The calls are remembered ahead of their permits, which saves a commit.
    const recorded = Promise.all([
      results.length > 0 && gate.passAll(results),
      this.#record(reply, reply.stage, (step) => gate.pass(step)),
      !mayWait && answered(),
      this.conversation.rememberSeen(),
      rememberCalls(),
    ]);
    // So does asking for the first permit along with the text, where no check can stop that text.
    if (results.length > 0 || mayStopText) await recorded;
    else recorded.catch(() => {});
    const permits: string[] = [];
    try {
      for (const asked of calls) {
        const { call, decision: id } = asked;
        asked.decision = await this.#permit({ id, ...call.asks, ...this.#speaker(reply) });
        permits.push(asked.decision);
        if (asked.decision !== id) await rememberCalls();
      }
      await recorded;
      await Promise.all([this.#noteDelivery(reply, true), this.#approvals.offer(calls)]);
      this.flight.signal.throwIfAborted();
      // The client does not wait for this commit. If it is lost, the same words may once be taken for a resend.
      if (mayWait) answered().catch(() => {});
      this.#end();
    } catch (error) {
      const message = "The reply that held this call was not delivered, so the call was never made.";
      const abandoned = permits.map((decision) => gate.abandon(decision, "gateway", message));
      await Promise.allSettled([...abandoned, recorded, this.#noteDelivery(reply, false)]);
      throw error;
    }
  }

  /** The provider has stored the request's items. `nameKeys` are those of a conversation that it has just begun. */
  async stored(nameKeys: string[]): Promise<void> {
    await Promise.all([
      this.conversation.rememberSeen(),
      this.conversation.rememberNames(nameKeys),
      // The client wrote these itself, so it may read them back.
      this.#noteDelivery(this.request, true),
    ]);
    this.#end();
  }

  /**
   * No reply will be delivered. `partial` is as much of one as had come, if the provider may charge for it.
   * Never throws.
   */
  async giveUp(cause?: unknown, partial?: ReadReply): Promise<void> {
    const unrecorded = this.#replyRecorded ? undefined : partial;
    // A client that hangs up has had the text so far, and may have shown it to its user.
    const wasRead = codeOf(cause) === "client_left";
    const send = (step: Draft) => this.#gate.send(step);
    const results = unrecorded && this.#approvals.results(unrecorded.results, { isWhole: false });
    await Promise.all([
      results?.then((steps) => Promise.all(steps.map(send))),
      !partial && this.#approvals.giveBack(),
      !this.#replyRecorded && this.#denials.giveBack(),
      unrecorded && this.#record(unrecorded, wasRead ? unrecorded.stage : "orient", send),
      this.#admitted && this.conversation.rememberSeen(),
      this.conversation.rememberUnanswered(this.#wasDenied ? "failed" : setbackOf(cause), this.#admitted, this.#wasCut),
    ]).catch((err) => this.flight.call.core.log.warn({ err }, "An unfinished model request was not recorded"));
    this.#end();
  }

  /** The provider answered with an error of this status. */
  refused(status: number | undefined): Promise<void> {
    if (BODY_AT_FAULT.has(status)) this.#denials.drop();
    return this.giveUp();
  }

  /** Gives up, and resolves with what to tell the client, once its retry would find its run. */
  async fail(thrown: unknown, partial?: ReadReply | Promise<ReadReply | undefined>): Promise<unknown> {
    const error = this.flight.causeOf(thrown);
    const recording = Promise.resolve(partial).then((soFar) => this.giveUp(error, soFar));
    const isCutByHalt = this.flight.signal.aborted && error instanceof Refusal;
    await (isCutByHalt ? Promise.race([recording, sleep(MAX_WAIT_FOR_CUT_MS, undefined, { ref: false })]) : recording);
    return error;
  }

  async #policy(): Promise<Policy> {
    const { core, caller } = this.flight.call;
    return agentNamed(await core.writer.view(rosterView), caller.name).policy;
  }

  async #permit(call: Parameters<Gate["permit"]>[0]): Promise<string> {
    try {
      return (await this.#gate.permit(call)).decision;
    } catch (error) {
      if (error instanceof Refusal && error.ruleMessages.length > 0) {
        this.#wasDenied = true;
        await this.#denials.remember(call.tool, error.ruleMessages);
      }
      throw error;
    }
  }

  #end(): void {
    this.#charged.reach();
    this.#ended.reach();
  }

  #claimBudget(run: string) {
    const leastCost = (policy: Policy) => {
      const usage = { inputTokens: this.conversation.estimatedTokens };
      return statedCost({ id: "", run, stage: "orient", content: "", usage, ...this.#speaker({}) }, policy);
    };
    const { core, caller } = this.flight.call;
    return claimBudget(core, { agent: caller.name, run, leastCost, charged: this.#charged.reached });
  }

  async #meetBudgets(first: Claim): Promise<void> {
    const [gate, untilMs] = [this.#gate, performance.now() + MAX_HOLD_WAIT_MS];
    let claim = first;
    while (typeof claim === "object") {
      if (performance.now() > untilMs) throw new Problem(503, "budget_in_use", BUDGET_IN_USE);
      await Promise.race([claim.after, sleep(SECOND_MS)]);
      this.flight.signal.throwIfAborted();
      // One of the others may have halted the run.
      [, claim] = await Promise.all([gate.passAll([]), this.#claimBudget(gate.place.run)]);
    }
    // The step makes the refusal the policy's: a halt, a denial, or a hold that a person may approve.
    if (claim === "spent") await gate.pass(requestStep());
  }

  /** A reply with no text still gets a step, which carries its usage. */
  async #record(reply: ReadReply, stage: ReadReply["stage"], send: (step: Draft) => Promise<unknown>) {
    const usage = usageOf(reply, this.conversation.estimatedTokens);
    const tokens = (usage.inputTokens ?? 0) + (usage.outputTokens ?? 0);
    const step = { id: newId(stage), stage, content: reply.content, usage, ...this.#speaker(reply) };
    return Promise.all([
      send(step).finally(this.#charged.reach),
      ...(reply.more ?? []).map((content) => send({ id: newId(stage), stage, content, ...this.#speaker(reply) })),
      this.conversation.rememberReply(reply, step.id, tokens),
      ...reply.calls.map((call, at) => {
        const written = this.#isLeftToAdapter(call) && reply.writings.calls[at];
        return written && this.conversation.rememberAdaptersCall(step.id, call.asks.tool, written);
      }),
      this.#noteDelivery(reply, false),
    ]);
  }

  #isLeftToAdapter({ awaitsApproval, asks }: ReadReply["calls"][number]): boolean {
    return !awaitsApproval && this.news.sdk?.supervises?.(asks.tool) === true;
  }

  #noteDelivery({ deliveryKeys }: { deliveryKeys: string[] }, delivered: boolean): Promise<void> {
    return this.#gate.memos.write(deliveryKeys.map((key) => [key, delivered]));
  }

  /** A name that no step could carry must not make a reply free. */
  #speaker({ model }: Pick<ReadReply, "model">) {
    const named = model || this.request.model;
    return { provider: this.flight.upstream.provider, model: nameField.safeParse(named).data };
  }
}
