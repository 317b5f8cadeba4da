import { agentNamed, rosterView } from "@/lib/agents/roster";
import { newId } from "@/lib/common/ids";
import { DAY_MS, MINUTE_MS } from "@/lib/common/time";
import type { Core } from "@/lib/core/core";
import { mayStopText } from "@/lib/rules/checks/may-stop-text";
import { MAX_NAME_LENGTH } from "@/lib/rules/fields";
import type { Json } from "@/lib/rules/json";
import { Conversation } from "./conversation";
import type { Flight } from "./flight";
import { Gate, type Place, type StepFields } from "./gate";
import { backgroundOf } from "./participant";
import { type ModelRequest, type Reply, unreadableReply } from "./protocols/protocol";
import { Refusal } from "./refusal";

/** Node's `fetch` gives up on an answer after five minutes, and its caller then pays for the request again. */
export const MAX_HOLD_WAIT_MS = 4 * MINUTE_MS;
const RETRY_WINDOW_MS = 10 * MINUTE_MS;
const MAX_STEPS_AT_ONCE = 200;

export interface Asked {
  request: ModelRequest;
  place: Partial<Place>;
  provider: string;
  readArgs(args: Json): Json;
}

/** One request to a model and its reply, as steps. */
export class Exchange {
  readonly #conversation: Conversation;
  #gate: Gate | undefined;
  #admitted = false;
  #replyRecorded = false;

  constructor(
    private readonly core: Core,
    private readonly flight: Flight,
    private readonly asked: Asked,
  ) {
    this.#conversation = new Conversation(core, flight.caller.name, asked.request, asked.place.run, asked.readArgs);
  }

  /** Records what is new in the request. Resolves with the run's name when the request may go to the model. */
  async admit(): Promise<string> {
    const { core, flight } = this;
    const { run, steps } = await this.#conversation.open();
    const patience = { signal: flight.signal, holdMs: MAX_HOLD_WAIT_MS };
    const place = { ...this.asked.place, run, instance: flight.begin(run) };
    const gate = new Gate(core, flight.caller, place, patience, backgroundOf(this.asked.request));
    this.#gate = gate;
    while (steps.length > MAX_STEPS_AT_ONCE) await gate.passAll(steps.splice(0, MAX_STEPS_AT_ONCE));
    await gate.passAll(steps);
    this.#admitted = true;
    return run;
  }

  /** Records the reply. Resolves when all of it may go to the client. */
  async release(reply: Reply): Promise<void> {
    const gate = this.#gate;
    if (!gate) throw new Error("A reply came before its request was admitted.");
    const { policy } = agentNamed(await this.core.writer.view(rosterView), this.flight.caller.name);
    this.#replyRecorded = true;
    const spoken = this.#spoken(reply, reply.calls.length === 0 && reply.text !== "" ? "respond" : "orient");
    const links = reply.calls.map((call) => ({ call, decision: newId("call") }));
    const link = () => this.#conversation.rememberCalls(gate.place.run, links);
    // The links go ahead of their permits, which saves a commit.
    const recorded = Promise.all([gate.pass(spoken), this.#conversation.rememberSeen(), link()]);
    // So does asking for the first permit along with the text, where no check can stop that text.
    if (mayStopText(policy)) await recorded;
    else recorded.catch(() => {});
    const permits: string[] = [];
    try {
      for (const asked of links) {
        const { call, decision: id } = asked;
        if (call.tool === "") throw unreadableReply("a tool call names no tool.");
        const args = this.asked.readArgs(call.args);
        asked.decision = await gate.permit({ id, tool: call.tool, args, ...this.#speaker(reply) });
        permits.push(asked.decision);
        if (asked.decision !== id) await link();
      }
      await recorded;
      this.flight.signal.throwIfAborted();
    } catch (error) {
      const message = "The reply that held this call was not delivered, so the call was never made.";
      await Promise.allSettled(permits.map((decision) => gate.abandon(decision, "gateway", message)));
      throw error;
    }
  }

  /** No reply will be delivered. Records as much of one as had come, since it was paid for. Never throws. */
  async giveUp(cause?: unknown, partial?: Reply): Promise<void> {
    const gate = this.#gate;
    if (!gate) return;
    const outcome = cause instanceof Refusal ? cause.outcome : undefined;
    const unrecorded = !this.#replyRecorded && partial && (partial.text !== "" || partial.usage);
    await Promise.all([
      unrecorded && gate.send(this.#spoken(partial, "orient")),
      this.#admitted && this.#conversation.rememberSeen(),
      outcome === undefined && this.#conversation.expectRetry(gate.place.run, RETRY_WINDOW_MS),
      outcome === "hold" && this.#conversation.expectRetry(gate.place.run, DAY_MS),
    ]).catch((error) => this.core.log.warn({ err: error }, "An unfinished model request was not recorded"));
  }

  #speaker({ model }: Reply) {
    const named = model || this.asked.request.model;
    return { provider: this.asked.provider, model: named ? named.slice(0, MAX_NAME_LENGTH) : undefined };
  }

  /** A reply of tool calls alone still gets a step, which carries its usage. */
  #spoken(reply: Reply, stage: "orient" | "respond"): StepFields {
    const { text, calls, usage } = reply;
    const content = text || { toolCalls: calls.map(({ tool }) => tool) };
    return { id: newId(stage), stage, content, usage, ...this.#speaker(reply) };
  }
}
