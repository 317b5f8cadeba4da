// The gate on `tools/call`.
import type { Run } from "@checksix/sdk";
import type { JSONRPCRequest, RequestId } from "@modelcontextprotocol/sdk/types.js";
import { newId } from "@/lib/base/ids";
import type { Json, JsonObject } from "@/lib/base/json";
import { messageOf } from "@/lib/base/problem";
import { MINUTE_MS, SECOND_MS } from "@/lib/base/time";
import { readMcpResult } from "@/lib/formats/conversation/mcp";
import { reportOn } from "@/lib/formats/conversation/steps";
import { exact } from "./exact-integers";
import { observeAll, type RemoteGate, whyRefused } from "./remote-gate";
import type { Reply, ServerLink } from "./server-link";
import type { ToolList } from "./tool-list";

/** MCP shows no user turns, so a pause this long is taken for the end of a task. */
const NEW_RUN_AFTER_MS = 5 * MINUTE_MS;
/** How long a cancelled call has to end before its server is ended. */
const CANCEL_GRACE_MS = SECOND_MS;
/** How long a call that was cancelled or cut off is taken to be running, if the server does not answer it. */
const UNANSWERED_CALL_MS = 5 * MINUTE_MS;

export interface CallSettings {
  /** Puts every call in this run. */
  run?: string;
  /** Whether the server is a process that may be ended, to stop a call that it does not answer. */
  mayEndServer: boolean;
}

interface Call {
  stage: "waiting" | "running" | "halted";
  cancelled: AbortController;
  /** The client has cancelled it, or has had its answer. */
  settled: boolean;
  giveUpTimer?: NodeJS.Timeout;
}

/** Text alone: a client validates `structuredContent` even on an error. */
const refusal = (text: string): Reply => ({ result: { content: [{ type: "text", text }], isError: true } });

const refusalOf = (error: unknown): Reply => refusal(whyRefused(error));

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
  #task = { run: newId("mcp"), activeAtMs: performance.now() };

  constructor(
    private readonly settings: CallSettings,
    private readonly gate: RemoteGate,
    private readonly server: ServerLink,
    private readonly tools: ToolList,
  ) {}

  /** Answers once, unless the client cancels first. */
  async call(request: JSONRPCRequest, respond: (reply: Reply) => void): Promise<void> {
    const { name, arguments: args = {}, task } = exact(request.params ?? {}) as JsonObject;
    if (typeof name !== "string") return respond(refusal("The call names no tool."));
    if (this.#calls.has(request.id)) return respond(refusal("The call's id is in use."));
    if (task) return respond(refusal("Checksix does not pass on a call as a task, since it would not see the result."));
    const runName = this.currentRun();
    const call: Call = { stage: "waiting", cancelled: new AbortController(), settled: false };
    this.#calls.set(request.id, call);
    const answer = (reply: Reply) => {
      if (!call.settled) respond(reply);
      call.settled = true;
    };
    const work = async (run: Run, id: string, onPermit: () => void) => {
      const forward = (_args: unknown, { signal }: { signal: AbortSignal }) => {
        onPermit();
        return this.#forward(request, call, run, signal, answer);
      };
      const reportOf = (reply: Reply) => reportOn(id, resultOf(reply));
      const reply = await run.call(name, args, forward, { id, report: (reply) => reportOf(reply).report });
      await observeAll(run, reportOf(reply).rest);
      answer(reply);
    };
    try {
      const objection = await this.tools.objectionTo(name);
      if (objection !== undefined) answer(refusal(objection));
      else await this.gate.pass([name, args], runName, work, call.cancelled.signal);
    } catch (error) {
      answer(refusalOf(error));
    } finally {
      clearTimeout(call.giveUpTimer);
      this.#calls.delete(request.id);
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
  }

  /** MCP never confirms a cancellation, so a halted call counts as ended only once it is answered or its server is. */
  async #forward(request: JSONRPCRequest, call: Call, run: Run, signal: AbortSignal, answer: (reply: Reply) => void) {
    call.stage = "running";
    let lifted: Promise<void> | undefined;
    const onHalt = () => {
      if (call.stage !== "running") return;
      call.stage = "halted";
      clearTimeout(call.giveUpTimer);
      answer(refusalOf(signal.reason));
      const params = { requestId: request.id, reason: messageOf(signal.reason) };
      this.server.send({ jsonrpc: "2.0", method: "notifications/cancelled", params }).catch(() => {});
      if (this.settings.mayEndServer) return this.#endServerIfOnlyHaltedCallsRemain();
      const giveUp = () => this.server.forget(request.id, "The call was cancelled, and its server never answered.");
      lifted = run.resumed().then(giveUp, giveUp);
    };
    const endWork = run.begin();
    signal.addEventListener("abort", onHalt);
    const reply = await this.server.ask(request, () => !call.settled);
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
