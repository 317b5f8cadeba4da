import { z } from "zod";
import type { AgentCaller } from "@/lib/access/caller";
import { newId } from "@/lib/common/ids";
import { invalid } from "@/lib/common/problem";
import type { Core } from "@/lib/core/core";
import { sayGoodbye } from "@/lib/instances/retire-instance";
import { Gate } from "@/lib/proxies/gate";
import { Memos } from "@/lib/proxies/memos";
import { UNSEEN_BACKGROUND } from "@/lib/proxies/participant";
import { Refusal } from "@/lib/proxies/refusal";
import { promptSteps, resultSteps } from "@/lib/proxies/steps";
import { jsonField, nameField } from "@/lib/rules/fields";
import { canonicalJson, type Json } from "@/lib/rules/json";
import { NO_OBJECTION, refusalFor } from "./replies";
import { HOOK_HOLD_WAIT_MS } from "./settings";

const MAX_PERMITS_CLOSED_AT_ONCE = 200;
/** Begins the ids of a subagent's decisions. It may work on after the turn has ended. */
const SUBAGENT = "subagent_";

export const hookEventSchema = z.object({
  hook_event_name: z.string(),
  session_id: nameField,
  agent_id: z.string().nullish(),
  prompt: z.string().default(""),
  tool_name: nameField.optional(),
  tool_input: jsonField.default({}),
  tool_use_id: nameField.optional(),
  tool_response: jsonField.optional(),
  error: jsonField.optional(),
  last_assistant_message: z.string().nullish(),
});
export type HookEvent = z.output<typeof hookEventSchema>;

/** Claude Code ignores a replacement of another shape, so only the text goes. */
function withheld(value: Json | undefined, notice: string): Json {
  if (typeof value === "string") return notice;
  if (Array.isArray(value)) return value.slice(0, 1).map((item) => withheld(item, notice));
  if (value === null || typeof value !== "object") return value ?? null;
  const isTag = (key: string, item: Json | undefined) => key === "type" && /^\w{1,32}$/.test(String(item));
  return Object.fromEntries(
    Object.entries(value).map(([key, item]) => [key, isTag(key, item) ? item : withheld(item, notice)]),
  );
}

/** One event of a Claude Code session. The session is an instance, and each prompt starts a run. */
class SessionEvent {
  readonly #memos: Memos;
  readonly #turnKey: string;
  readonly #callKey: string;

  constructor(
    private readonly core: Core,
    private readonly caller: AgentCaller,
    private readonly event: HookEvent,
    private readonly signal: AbortSignal,
  ) {
    const { session_id, tool_use_id, tool_name, tool_input } = event;
    this.#memos = new Memos(core, caller.name);
    this.#turnKey = this.#memos.keyOf("turn", session_id);
    this.#callKey = this.#memos.keyOf("tool use", session_id, tool_use_id ?? JSON.stringify([tool_name, tool_input]));
  }

  async prompt(): Promise<void> {
    const promptKey = this.#memos.keyOf("held prompt", this.event.session_id, this.event.prompt);
    const heldRun = await this.#memos.get<string>(promptKey);
    const run = heldRun !== undefined && (await this.#memos.claim(promptKey)) ? heldRun : newId("turn");
    try {
      await this.#gate(run).passAll(promptSteps("prompt", this.event.prompt));
    } catch (error) {
      if (error instanceof Refusal && error.outcome === "hold") await this.#memos.write([[promptKey, run]]);
      throw error;
    }
    await this.#memos.write([[this.#turnKey, run]]);
  }

  async toolUse(): Promise<void> {
    const { session_id, tool_use_id, agent_id, tool_input: args } = this.event;
    const heldKey = this.#memos.keyOf("held call", session_id, this.#tool(), canonicalJson(args));
    const [current, heldRun] = [await this.#currentRun(), await this.#memos.get<string>(heldKey)];
    // People often approve after the turn has ended, so a held call stays in its run. Neither run may be halted.
    const run = heldRun ?? current;
    if (run !== current) await this.#gate(current).passAll([]);
    if (heldRun !== undefined) await this.#memos.claim(heldKey);
    const id = (agent_id ? SUBAGENT : "") + (tool_use_id ?? newId("call"));
    try {
      const decision = await this.#gate(run).permit({ id, tool: this.#tool(), args });
      await this.#memos.write([[this.#callKey, { run, decision }]]);
    } catch (error) {
      if (error instanceof Refusal && error.isUnderReview) await this.#memos.write([[heldKey, run]]);
      throw error;
    }
  }

  async toolResult(output: Json, failed: boolean): Promise<void> {
    const link = await this.#memos.get<{ run: string; decision: string }>(this.#callKey);
    const cause = link ? { decision: link.decision } : { tool: this.#tool(), args: this.event.tool_input };
    const id = `result_${this.#memos.keyOf(link?.decision ?? this.#callKey, JSON.stringify(output))}`;
    await this.#gate(link?.run ?? (await this.#currentRun())).passAll(resultSteps(id, cause, output, failed));
  }

  /** A call that the user declined gets no further event, so its permit is closed when the turn ends. */
  async end({ subagentsToo }: { subagentsToo: boolean }): Promise<void> {
    const { db } = this.core;
    const { session_id: instance, last_assistant_message: content } = this.event;
    const where = { agent: this.caller.name, instance };
    for (const { runId, step } of await db.permit.findMany({ where, take: MAX_PERMITS_CLOSED_AT_ONCE })) {
      if (step.startsWith(SUBAGENT) && !subagentsToo) continue;
      const { name } = await db.run.findUniqueOrThrow({ where: { id: runId } });
      await this.#gate(name).abandon(step, "agent", "The turn ended with no result. The call may have been declined.");
    }
    if (content)
      await this.#gate(await this.#currentRun(), 0).pass({ id: newId("respond"), stage: "respond", content });
  }

  /** Hooks may be added in mid-turn, and the session then stands for the turn. */
  async #currentRun(): Promise<string> {
    return (await this.#memos.get<string>(this.#turnKey)) ?? this.event.session_id;
  }

  #tool(): string {
    if (this.event.tool_name === undefined) throw invalid("tool_name", "is required");
    return this.event.tool_name;
  }

  #gate(run: string, holdMs = HOOK_HOLD_WAIT_MS): Gate {
    return new Gate(
      this.core,
      this.caller,
      { run, instance: this.event.session_id },
      { signal: this.signal, holdMs },
      UNSEEN_BACKGROUND,
    );
  }
}

export async function answerHookEvent(core: Core, caller: AgentCaller, event: HookEvent, signal: AbortSignal) {
  const session = new SessionEvent(core, caller, event, signal);
  const { hook_event_name: name, tool_response: response } = event;
  try {
    if (name === "UserPromptSubmit") await session.prompt();
    else if (name === "PreToolUse") await session.toolUse();
    else if (name === "PostToolUse") await session.toolResult(response ?? "", false);
    else if (name === "PostToolUseFailure") await session.toolResult(event.error ?? "", true);
    else if (name === "Stop" || name === "SessionEnd") await session.end({ subagentsToo: name === "SessionEnd" });
    if (name === "SessionEnd") await sayGoodbye(core, caller, event.session_id);
    return NO_OBJECTION;
  } catch (error) {
    if (!(error instanceof Refusal)) throw error;
    const refusal = refusalFor(name, error.message, { stop: error.outcome === "halt" });
    if (name !== "PostToolUse") return refusal;
    // Blocking alone would still show the output to the model.
    const updatedToolOutput = withheld(response, "[Withheld by Checksix]");
    return { ...refusal, hookSpecificOutput: { hookEventName: name, updatedToolOutput } };
  }
}
