// OpenAI runs an MCP call when the client approves it, and again each time that the approval is sent.

import type { Gate } from "@/lib/adapters/gate";
import { Refusal } from "@/lib/adapters/refusal";
import { newId } from "@/lib/base/ids";
import type { ToolCall, ToolResult } from "@/lib/formats/conversation/item";
import { resultSteps, type StepFields } from "@/lib/formats/conversation/steps";

/** The client's answer, and the call that it is about if the request shows it. */
export interface Approval {
  answer: ToolResult;
  call: Pick<ToolCall, "tool" | "args"> | undefined;
}

const UNTOLD = { output: "The provider's reply does not tell of this call.", failed: true };

const unpermitted = (): Refusal =>
  new Refusal({
    outcome: "deny",
    reason: "decision_rejected",
    message:
      "This run has no unused permit for the MCP call that the request approves, and the call may have run already. " +
      "To ask for another permit, send the whole `mcp_approval_request` in `input` too.",
  });

/** The permits of the calls that one request has the provider run. Each is good for one sending. */
export class McpApprovals {
  /** The decision of each call, by the call's id. */
  readonly #taken = new Map<string, string>();

  constructor(private readonly gate: Gate) {}

  /** These calls are on their way to the client. */
  offer(permits: { call: ToolCall; decision: string }[]): Promise<void> {
    const offered = permits.filter(({ call }) => call.awaitsApproval);
    return this.#keep(offered.map(({ call, decision }) => [call.id, decision]));
  }

  /** Resolves when each call that is approved has a permit of its own. */
  async take(approvals: Approval[]): Promise<void> {
    const { memos } = this.gate;
    for (const { answer, call } of approvals) {
      const key = this.#keyOf(answer.callId);
      const offered = await memos.get<string>(key);
      const unused = offered !== undefined && (await memos.claim(key));
      if (!answer.running) continue;
      if (unused) this.#taken.set(answer.callId, offered);
      else if (call) this.#taken.set(answer.callId, (await this.gate.permit({ id: newId("call"), ...call })).decision);
      else throw unpermitted();
    }
  }

  /**
   * The steps for what the provider ran. Those of approved calls close their permits, and the rest are observations.
   * Of a reply that broke off, a call with no result may still be running.
   */
  results(results: ToolResult[] = [], { isWhole }: { isWhole: boolean }): StepFields[] {
    const acts = [...this.#taken].flatMap(([id, decision]) => {
      const result = results.findLast(({ callId }) => callId === id) ?? (isWhole ? UNTOLD : undefined);
      return result ? resultSteps(newId("result"), result, { decision }) : [];
    });
    const others = results.filter(({ callId }) => !this.#taken.has(callId));
    return [...acts, ...others.flatMap((result) => resultSteps(newId("result"), result))];
  }

  /** The request was not sent, or the provider turned it down, so its retry may use the same permits. */
  giveBack(): Promise<void> {
    return this.#keep([...this.#taken]);
  }

  #keep(permits: [callId: string, decision: string][]): Promise<void> {
    return this.gate.memos.write(permits.map(([callId, decision]) => [this.#keyOf(callId), decision]));
  }

  #keyOf(callId: string): string {
    return this.gate.memos.keyOfIds("approval", this.gate.place.run, callId);
  }
}
