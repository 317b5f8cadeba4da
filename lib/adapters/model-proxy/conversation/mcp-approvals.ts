// OpenAI runs an MCP call when the client approves it, and again each time that the approval is sent.

import type { Gate } from "@/lib/adapters/gate";
import type { ItemToRecord, Outcome } from "@/lib/adapters/item-steps.worker";
import { Refusal } from "@/lib/adapters/refusal";
import { newId } from "@/lib/base/ids";
import type { Packed } from "@/lib/base/pool/packed";
import type { Result } from "./outline";

const UNTOLD: Outcome = { kind: "result", output: "The provider's reply does not tell of this call.", failed: true };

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
  offer(permits: { call: { id: string; awaitsApproval?: boolean }; decision: string }[]): Promise<void> {
    const offered = permits.filter(({ call }) => call.awaitsApproval);
    return this.#keep(offered.map(({ call, decision }) => [call.id, decision]));
  }

  /** Resolves when each call that is approved has a permit of its own. */
  async take(approvals: Result[]): Promise<void> {
    const { memos } = this.gate;
    for (const { callId, running, call } of approvals) {
      const key = this.#keyOf(callId);
      const offered = await memos.get<string>(key);
      const unused = offered !== undefined && (await memos.claim(key));
      if (!running) continue;
      if (unused) this.#taken.set(callId, offered);
      else if (call) this.#taken.set(callId, (await this.gate.permit({ id: newId("call"), ...call })).decision);
      else throw unpermitted();
    }
  }

  /**
   * The steps for what the provider ran. Those of approved calls close their permits, and the rest are observations.
   * Of a reply that broke off, a call with no result may still be running.
   */
  async results(results: { callId: string; item: Packed<Outcome> }[], { isWhole }: { isWhole: boolean }) {
    const acts = [...this.#taken].flatMap(([id, decision]) => {
      const item = results.findLast(({ callId }) => callId === id)?.item ?? (isWhole ? UNTOLD : undefined);
      return item ? [{ item, cause: { decision } }] : [];
    });
    const others = results.filter(({ callId }) => !this.#taken.has(callId)).map(({ item }) => ({ item }));
    const stepsOf = (result: Omit<ItemToRecord, "id">) => this.gate.stepsOf({ id: newId("result"), ...result });
    return (await Promise.all([...acts, ...others].map(stepsOf))).flat();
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
