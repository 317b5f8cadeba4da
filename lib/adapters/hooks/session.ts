import { Gate, type Permit } from "@/lib/adapters/gate";
import { Memos } from "@/lib/adapters/memos";
import { invalid } from "@/lib/base/problem";
import type { Core } from "@/lib/features/core";
import type { AgentCaller } from "@/lib/features/fleet/people/caller";
import type { ReadEvent } from "./read-event.worker";
import { HOOK_HOLD_WAIT_MS } from "./settings";

/** Hooks do not see the conversation, so nothing can be said to be missing from it. */
const UNSEEN_BACKGROUND = { isPartial: true };

/** A Claude Code session, at one of its events. The session is an instance, and each prompt starts a run. */
export class Session {
  readonly memos: Memos;
  readonly #holdsUntilMs = performance.now() + HOOK_HOLD_WAIT_MS;

  constructor(
    readonly core: Core,
    readonly caller: AgentCaller,
    readonly event: ReadEvent,
    private readonly signal: AbortSignal,
  ) {
    this.memos = new Memos(core, caller.name);
  }

  get tool(): string {
    if (this.event.tool_name === undefined) throw invalid("tool_name", "is required");
    return this.event.tool_name;
  }

  keyOf(kind: string, ...ids: string[]): string {
    return this.memos.keyOfIds(kind, this.event.session_id, ...ids);
  }

  permitOf(callId: string): Promise<Permit | undefined> {
    return this.memos.get<Permit>(this.keyOf("tool use", callId));
  }

  /** Hooks may be added in mid-turn, and the session then stands for the turn. */
  async currentRun(): Promise<string> {
    const turn = (await this.memos.get<string>(this.keyOf("turn"))) ?? this.event.session_id;
    if (!this.event.subagent) return turn;
    // A subagent may outlast its turn, and must stay under that run's halt and limits.
    const key = this.keyOf("subagent", this.event.subagent);
    const first = await this.memos.get<string>(key);
    if (first === undefined) await this.memos.write([[key, turn]]);
    return first ?? turn;
  }

  /** All the holds of one event share one wait. */
  gate(run: string, holdMs = this.#holdsUntilMs - performance.now()): Gate {
    const place = { run, instance: this.event.session_id, conversation: this.event.session_id };
    return new Gate(this.core, this.caller, place, { signal: this.signal, holdMs }, UNSEEN_BACKGROUND);
  }
}
