// The gate on `tools/call`.
import { type ActReport, HaltedError, type Run } from "@checksix/sdk";
import type { JSONRPCRequest, RequestId } from "@modelcontextprotocol/sdk/types.js";
import { LRUCache } from "lru-cache";
import { newId } from "@/lib/base/ids";
import { canonicalJson, type Json, type JsonObject, textOf } from "@/lib/base/json";
import { messageOf } from "@/lib/base/problem";
import { MINUTE_MS, SECOND_MS } from "@/lib/base/time";
import { textIn } from "@/lib/formats/conversation/content";
import { reportOn } from "@/lib/formats/conversation/steps";
import { toolFailed } from "@/lib/rules/tool-failure";
import { exact } from "./exact-integers";
import { type GateSettings, MAX_HELD, MAX_HOLD_WAIT_MS, observePieces, whyRefused } from "./gate";
import type { Reply, ServerLink } from "./server-link";
import type { ToolList } from "./tool-list";

/** MCP shows no user turns, so a pause this long is taken for the end of a task. */
const NEW_RUN_AFTER_MS = 5 * MINUTE_MS;
/** How long a cancelled call has to end before its server is ended. */
const CANCEL_GRACE_MS = SECOND_MS;
/** How long a call that was cancelled or cut off is taken to be running, if the server does not answer it. */
const UNANSWERED_CALL_MS = 5 * MINUTE_MS;

export interface CallSettings extends GateSettings {
  /** Puts every call in this run. */
  run?: string;
  /** Whether the server is a process that may be ended, to stop a call that it does not answer. */
  mayEndServer: boolean;
}

interface Call {
  run: Run;
  stage: "deciding" | "held" | "running" | "halted";
  /** The client has cancelled it, or has had its answer. */
  settled: boolean;
  giveUpTimer?: NodeJS.Timeout;
}

/** Text alone: a client validates `structuredContent` even on an error. */
const refusal = (text: string): Reply => ({ result: { content: [{ type: "text", text }], isError: true } });

const refusalOf = (error: unknown): Reply => refusal(whyRefused(error));

/** All that the model may be shown, without images and audio. */
function outputOf(reply: Reply): Json {
  if ("error" in reply) {
    const { message, data } = reply.error;
    return data === undefined ? message : { message, data: exact(data) };
  }
  // The protocol's first version has `toolResult`.
  const { content, toolResult, structuredContent = toolResult } = exact(reply.result) as JsonObject;
  return structuredContent === undefined ? textIn(content) : { text: textIn(content), structuredContent };
}

function reportOf(reply: Reply): ActReport {
  const failed =
    !("result" in reply) || toolFailed({ isError: reply.result.isError, content: reply.result.content } as JsonObject);
  return reportOn("", { output: outputOf(reply), failed }).report;
}

export class ToolCalls {
  readonly #calls = new Map<RequestId, Call>();
  /** Held calls that nobody waits on, by tool and arguments. Calling again sends the identical step. */
  readonly #held = new LRUCache<string, { run: string; id: string }>({ max: MAX_HELD });
  #task = { run: newId("mcp"), activeAtMs: performance.now() };

  constructor(
    private readonly settings: CallSettings,
    private readonly server: ServerLink,
    private readonly tools: ToolList,
  ) {}

  /** Answers once, unless the client cancels first. */
  async call(request: JSONRPCRequest, respond: (reply: Reply) => void): Promise<void> {
    const { name, arguments: args = {}, task } = exact(request.params ?? {}) as JsonObject;
    if (typeof name !== "string") return respond(refusal("The call names no tool."));
    if (this.#calls.has(request.id)) return respond(refusal("The call's id is in use."));
    if (task) return respond(refusal("Checksix does not pass on a call as a task, since it would not see the result."));
    const key = canonicalJson([name, args]);
    const step = this.#held.get(key) ?? { run: this.currentRun(), id: newId("call") };
    const wasHeld = this.#held.delete(key);
    let holdTimer: NodeJS.Timeout | undefined;
    const answer = (reply: Reply) => {
      if (!call.settled) respond(reply);
      call.settled = true;
    };
    const onHold = ({ review, message }: { review?: string; message: string }) => {
      if (call.stage !== "deciding" && call.stage !== "held") return;
      call.stage = "held";
      holdTimer ??= setTimeout(() => {
        answer(
          refusal(
            `Checksix is holding this call for review ${review}: ${message} Make the same call again to take it up.`,
          ),
        );
        this.cancel(request.id);
      }, this.settings.holdWaitMs ?? MAX_HOLD_WAIT_MS);
    };
    const run = this.settings.checksix.run({ id: step.run, onHold });
    const call: Call = { run, stage: wasHeld ? "held" : "deciding", settled: false };
    this.#calls.set(request.id, call);
    try {
      const objection = await this.tools.objectionTo(name);
      if (objection !== undefined || call.settled) return answer(refusal(objection ?? ""));
      const forward = (_args: unknown, { signal }: { signal: AbortSignal }) => {
        clearTimeout(holdTimer);
        return this.#forward(request, call, signal, answer);
      };
      const reply = await run.call(name, args, forward, { id: step.id, report: reportOf });
      await observePieces(run, step.id, textOf(outputOf(reply)), 1);
      answer(reply);
    } catch (error) {
      if (call.stage === "held" && call.settled) this.#held.set(key, step);
      answer(refusalOf(error));
    } finally {
      clearTimeout(holdTimer);
      clearTimeout(call.giveUpTimer);
      run.end();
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
    else call.run.stop(new HaltedError("check_failed", why));
  }

  isOpen(id: RequestId): boolean {
    return this.#calls.has(id);
  }

  cancelWaiting(): void {
    for (const [id, { stage }] of this.#calls) if (stage !== "running") this.cancel(id);
  }

  /** MCP never confirms a cancellation, so a halted call counts as ended only once it is answered or its server is. */
  async #forward(request: JSONRPCRequest, call: Call, signal: AbortSignal, answer: (reply: Reply) => void) {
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
      lifted = call.run.resumed().then(giveUp, giveUp);
    };
    const endWork = call.run.begin();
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
