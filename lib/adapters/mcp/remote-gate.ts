// The MCP proxy runs beside its client and not in the core, so its steps go through the SDK.
import { hash } from "node:crypto";
import { type Answer, type Checksix, DeniedError, HaltedError, type Run } from "@checksix/sdk";
import { LRUCache } from "lru-cache";
import { type HeldStep, type HeldSteps, type OnHold, takeUpOrSend } from "@/lib/adapters/held-steps";
import { Refusal } from "@/lib/adapters/refusal";
import { newId } from "@/lib/base/ids";
import { canonicalJson, type Json } from "@/lib/base/json";
import { isProblem, messageOf } from "@/lib/base/problem";
import { SECOND_MS } from "@/lib/base/time";
import type { Observation } from "@/lib/formats/conversation/steps";

/** Clients give up after a minute. */
const MCP_HOLD_WAIT_MS = 50 * SECOND_MS;
const MAX_HELD = 1000;

export interface GateSettings {
  checksix: Checksix;
  holdWaitMs?: number;
}

/** Sends steps under `id`. It calls `onPermit` when a tool starts, since from then on nothing may be sent again. */
type Work = (run: Run, id: string, onPermit: () => void) => Promise<void>;

function asRefusal(error: unknown): unknown {
  const message = messageOf(error);
  if (error instanceof DeniedError) return new Refusal({ outcome: "deny", reason: error.reason, message });
  if (error instanceof HaltedError) return new Refusal({ outcome: "halt", reason: error.reason, message });
  if (error instanceof Refusal || !isProblem(error)) return error;
  return new Refusal({ outcome: "halt", reason: "supervisor_unreachable", message });
}

/** What the model is told of a step that may not go on. */
export function whyRefused(error: unknown): string {
  const refusal = asRefusal(error);
  if (!(refusal instanceof Refusal)) return `Checksix could not judge this step: ${messageOf(error)}`;
  return refusal.outcome === "halt" ? `${refusal.message} Stop, and tell the user.` : refusal.message;
}

export async function observeAll(run: Run, observations: Observation[]): Promise<void> {
  for (const { id, content, source } of observations) await run.observe(content, { id, source });
}

export class RemoteGate {
  readonly #held = new LRUCache<string, HeldStep[]>({ max: MAX_HELD });
  readonly #store: HeldSteps = {
    get: async (key) => this.#held.get(key),
    revise: async (keys, change) => {
      for (const key of keys) this.#held.set(key, change(this.#held.get(key)));
    },
  };
  /** A pause begins a new run, but the client and its model are still the same. */
  readonly #conversation = newId("mcp");
  readonly #underWay = new Set<string>();

  constructor(private readonly settings: GateSettings) {}

  /** Does the work in the named run, or takes up the hold of earlier work that asked the same. */
  async pass(asked: Json, runName: string, work: Work, cancelled?: AbortSignal): Promise<void> {
    // The SDK runs a tool as soon as it has the permit, so two attempts must never wait on one approval.
    let key = hash("sha256", canonicalJson(asked));
    while (this.#underWay.has(key)) key += "+";
    this.#underWay.add(key);
    let working: Promise<void> | undefined;
    await takeUpOrSend(this.#store, key, { run: runName, id: newId("call") }, (step, onHold) => {
      return new Promise((resolve, reject) => {
        const passed = () => resolve(step.id);
        working = this.#attempt(step, onHold, passed, work, cancelled);
        working.then(passed, reject);
      });
    }).finally(() => this.#underWay.delete(key));
    await working;
  }

  async #attempt(step: HeldStep, onHold: OnHold, passed: () => void, work: Work, cancelled?: AbortSignal) {
    cancelled?.throwIfAborted();
    let [isWaiting, timer, gaveUp]: [boolean, NodeJS.Timeout?, unknown?] = [true];
    const giveUp = (cause: unknown) => {
      if (!isWaiting) return;
      gaveUp ??= cause;
      run.stop(new HaltedError("check_failed", messageOf(cause)));
    };
    const wait = ({ review, message }: Answer) => {
      if (!isWaiting || timer) return;
      void onHold({ id: step.id, isUnderReview: true });
      const stillHeld = new Refusal({ outcome: "hold", review, message });
      timer = setTimeout(giveUp, this.settings.holdWaitMs ?? MCP_HOLD_WAIT_MS, stillHeld);
    };
    const run = this.settings.checksix.run({ id: step.run, conversation: this.#conversation, onHold: wait });
    cancelled?.addEventListener("abort", () => giveUp(cancelled.reason));
    try {
      await work(run, step.id, () => {
        isWaiting = false;
        passed();
      });
    } catch (error) {
      throw gaveUp ?? asRefusal(error);
    } finally {
      isWaiting = false;
      clearTimeout(timer);
      run.end();
    }
  }
}
