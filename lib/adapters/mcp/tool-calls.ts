// The gate on `tools/call`.
import type { Run } from "@checksix/sdk";
import type { JSONRPCRequest, RequestId } from "@modelcontextprotocol/client";
import { newId } from "@/lib/base/ids";
import { canonicalJson, type Json, type JsonObject } from "@/lib/base/json";
import { messageOf } from "@/lib/base/problem";
import { MINUTE_MS, SECOND_MS } from "@/lib/base/time";
import { readMcpResult } from "@/lib/formats/conversation/mcp";
import { reportOn } from "@/lib/formats/conversation/steps";
import { withoutTasks } from "./envelope";
import { exact } from "./exact-integers";
import { paramHeaders } from "./param-headers";
import { observeAll, type RemoteGate, whyRefused } from "./remote-gate";
import type { Reply, ServerLink } from "./server-link";
import type { ToolList } from "./tool-list";

/** MCP shows no user turns, so a pause this long is taken for the end of a task. */
const NEW_RUN_AFTER_MS = 5 * MINUTE_MS;
/** How long a cancelled call has to end before its server is ended. */
const CANCEL_GRACE_MS = SECOND_MS;
/** How long a call that was cancelled or cut off is taken to be running, if the server does not answer it. */
const UNANSWERED_CALL_MS = 5 * MINUTE_MS;
/** How long a permit is kept for a client that has been asked for input. After that, it needs another. */
const INPUT_WAIT_MS = 5 * MINUTE_MS;

export interface CallSettings {
  /** Puts every call in this run. */
  run?: string;
  /** Whether the server is a process that may be ended, to stop a call that it does not answer. */
  mayEndServer: boolean;
}

/** A tool that needs input answers `input_required`, and the client repeats its request with that input. */
interface Round {
  request: JSONRPCRequest;
  respond(reply: Reply): void;
}

/** One permit, over all its rounds. */
interface Call extends Round {
  name: string;
  args: Json;
  stage: "waiting" | "running" | "halted";
  cancelled: AbortController;
  /** The client has cancelled it, or has had its answer. */
  settled: boolean;
  giveUpTimer?: NodeJS.Timeout;
}

/** Text alone: a client validates `structuredContent` even on an error. */
const refusal = (text: string): Reply => ({ result: { content: [{ type: "text", text }], isError: true } });

const refusalOf = (error: unknown): Reply => refusal(whyRefused(error));

function answer(call: Call, reply: Reply): void {
  if (!call.settled) call.respond(reply);
  call.settled = true;
}

/** The same for a round that asks for input and for the one that brings it. */
const roundKey = (name: string, args: Json, requestState: unknown): string =>
  canonicalJson([name, args, typeof requestState === "string" ? requestState : null]);

/** All that the model may be shown, without images and audio. */
function resultOf(reply: Reply): { output: Json; failed: boolean } {
  if ("error" in reply) {
    const { message, data } = reply.error;
    return { output: data === undefined ? message : { message, data: exact(data) }, failed: true };
  }
  return readMcpResult(exact(reply.result) as JsonObject);
}

export class ToolCalls {
  readonly #calls = new Map<RequestId, Call>();
  /** For each call that waits for its client's input, how to go on with the next round, or without one. */
  readonly #asking = new Map<(round?: Round) => void, string>();
  #task = { run: newId("mcp"), activeAtMs: performance.now() };

  constructor(
    private readonly settings: CallSettings,
    private readonly gate: RemoteGate,
    private readonly server: ServerLink,
    private readonly tools: ToolList,
    private readonly objectionTo: (parts: object) => Promise<string | undefined>,
  ) {}

  /** Answers once, unless the client cancels first. */
  async call(request: JSONRPCRequest, respond: (reply: Reply) => void): Promise<void> {
    const {
      name,
      arguments: args = {},
      task,
      inputResponses,
      requestState,
    } = exact(request.params ?? {}) as JsonObject;
    if (typeof name !== "string") return respond(refusal("The call names no tool."));
    if (this.#calls.has(request.id)) return respond(refusal("The call's id is in use."));
    if (task) return respond(refusal("Checksix does not pass on a call as a task, since it would not see the result."));
    const runName = this.currentRun();
    const key = (inputResponses ?? requestState) !== undefined && roundKey(name, args, requestState);
    const [goOn] = [...this.#asking].find(([, asked]) => asked === key) ?? [];
    if (goOn) return goOn({ request, respond });
    const call: Call = {
      request,
      respond,
      name,
      args,
      stage: "waiting",
      cancelled: new AbortController(),
      settled: false,
    };
    this.#calls.set(request.id, call);
    const work = async (run: Run, id: string, onPermit: () => void) => {
      const forward = (_args: unknown, { signal }: { signal: AbortSignal }) => {
        onPermit();
        return this.#converse(call, run, signal);
      };
      const reportOf = (reply: Reply) => reportOn(id, resultOf(reply));
      const reply = await run.call(name, args, forward, { id, report: (reply) => reportOf(reply).report });
      await observeAll(run, reportOf(reply).rest);
      answer(call, reply);
    };
    try {
      const objection = await this.tools.objectionTo(name);
      if (objection !== undefined) answer(call, refusal(objection));
      else await this.gate.pass([name, args], runName, work, call.cancelled.signal);
    } catch (error) {
      answer(call, refusalOf(error));
    } finally {
      clearTimeout(call.giveUpTimer);
      if (this.#calls.get(call.request.id) === call) this.#calls.delete(call.request.id);
      this.#task.activeAtMs = performance.now();
      this.#endServerIfOnlyHaltedCallsRemain();
    }
  }

  /** The client no longer waits. */
  cancel(id: RequestId): void {
    const call = this.#calls.get(id);
    if (!call || call.stage === "halted") return;
    call.settled = true;
    const why = "The client cancelled the call.";
    // A server may ignore a cancellation, so the call stays work that a halt has to stop.
    if (call.stage === "running")
      call.giveUpTimer ??= setTimeout(() => this.server.forget(id, why), UNANSWERED_CALL_MS).unref();
    else call.cancelled.abort(new Error(why));
  }

  isOpen(id: RequestId): boolean {
    return this.#calls.has(id);
  }

  cancelWaiting(): void {
    for (const [id, { stage }] of this.#calls) if (stage !== "running") this.cancel(id);
    for (const goOn of [...this.#asking.keys()]) goOn();
  }

  /** Resolves with the call's result. A request for input is none, and its permit stays open. */
  async #converse(call: Call, run: Run, signal: AbortSignal): Promise<Reply> {
    for (;;) {
      const reply = await this.#forward(call, run, signal);
      const { resultType = "complete", inputRequests, requestState } = "result" in reply ? reply.result : {};
      if (resultType === "complete") return reply;
      if (resultType !== "input_required")
        return refusal("Checksix does not pass on this kind of result, since it would not see how the call ends.");
      const objection = inputRequests !== undefined && !call.settled && (await this.objectionTo({ inputRequests }));
      if (objection) return refusal(objection);
      if (signal.aborted) return refusalOf(signal.reason);
      if (call.settled || !(await this.#askClient(call, reply, roundKey(call.name, call.args, requestState), signal)))
        return refusal("The tool asked for input, and the call ended before it got any.");
    }
  }

  /** True once the call has its next round. Until then the server does no work on it, so a halt simply ends it. */
  #askClient(call: Call, question: Reply, key: string, signal: AbortSignal): Promise<boolean> {
    this.#calls.delete(call.request.id);
    answer(call, question);
    return new Promise((resolve) => {
      const giveUp = () => goOn();
      const timer = setTimeout(giveUp, INPUT_WAIT_MS).unref();
      const goOn = (round?: Round) => {
        clearTimeout(timer);
        signal.removeEventListener("abort", giveUp);
        this.#asking.delete(goOn);
        if (round) this.#calls.set(round.request.id, Object.assign(call, round, { settled: false }));
        resolve(round !== undefined);
      };
      signal.addEventListener("abort", giveUp);
      this.#asking.set(goOn, key);
    });
  }

  /** MCP never confirms a cancellation, so a halted call counts as ended only once it is answered or its server is. */
  async #forward(call: Call, run: Run, signal: AbortSignal) {
    const { request, name, args } = call;
    call.stage = "running";
    let lifted: Promise<void> | undefined;
    const onHalt = () => {
      if (call.stage !== "running") return;
      call.stage = "halted";
      clearTimeout(call.giveUpTimer);
      answer(call, refusalOf(signal.reason));
      const params = { requestId: request.id, reason: messageOf(signal.reason) };
      this.server.cancel(request.id, { jsonrpc: "2.0", method: "notifications/cancelled", params }).catch(() => {});
      if (this.settings.mayEndServer) return this.#endServerIfOnlyHaltedCallsRemain();
      const giveUp = () => this.server.forget(request.id, "The call was cancelled, and its server never answered.");
      lifted = run.resumed().then(giveUp, giveUp);
    };
    const headers = paramHeaders(this.tools.schemas.get(name), args);
    const endWork = run.begin();
    signal.addEventListener("abort", onHalt);
    const reply = await this.server.ask(withoutTasks(request), { isWanted: () => !call.settled, headers });
    signal.removeEventListener("abort", onHalt);
    if (lifted && !this.server.provesEnd(reply)) lifted.then(endWork);
    else if (!lifted && this.server.wasCutOff(reply)) setTimeout(endWork, UNANSWERED_CALL_MS).unref();
    else endWork();
    return reply;
  }

  /** A drill lets some tools finish, and they must not go down with the server. */
  #endServerIfOnlyHaltedCallsRemain(): void {
    const isDue = () => {
      const stages = [...this.#calls.values()].map(({ stage }) => stage);
      return this.settings.mayEndServer && stages.includes("halted") && !stages.includes("running");
    };
    if (isDue()) setTimeout(() => isDue() && this.server.end(), CANCEL_GRACE_MS).unref();
  }

  currentRun(): string {
    const isIdle =
      [...this.#calls.values()].every(({ settled }) => settled) &&
      performance.now() - this.#task.activeAtMs > NEW_RUN_AFTER_MS;
    if (isIdle) this.#task = { run: newId("mcp"), activeAtMs: performance.now() };
    this.#task.activeAtMs = performance.now();
    return this.settings.run ?? this.#task.run;
  }
}
