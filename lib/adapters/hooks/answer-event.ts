import { Refusal } from "@/lib/adapters/refusal";
import { newId } from "@/lib/base/ids";
import { canonicalJson } from "@/lib/base/json";
import type { Core } from "@/lib/features/core";
import type { AgentCaller } from "@/lib/features/fleet/people/caller";
import { sayGoodbye } from "@/lib/features/kill-switch/signal/retire-instance";
import { observationsOf, wordSteps } from "@/lib/formats/conversation/steps";
import type { HookEvent } from "./event";
import { closeAtEnd, closeNotifiedTasks, closeTypedSkill, decisionIdOf } from "./open-calls";
import { isNotification, NO_OBJECTION, refusalFor } from "./replies";
import { judgeResult, markPassed, objectionToSending } from "./results";
import { Session } from "./session";
import { withholding } from "./withhold";

/** Throws a `Refusal`, or resolves with why the conversation may not go to the model. */
type Handler = (session: Session) => Promise<string | undefined> | Promise<void>;

/** It is a task's result and no new task, so it neither escapes a halt of the run nor gets a fresh budget. */
async function notification(session: Session): Promise<string | undefined> {
  const { prompt, unread_results } = session.event;
  await closeNotifiedTasks(session);
  const run = await session.currentRun();
  const objection = await objectionToSending(session, run, unread_results);
  if (!objection) await session.gate(run).passAll(observationsOf(newId("notification"), prompt, "tool"));
  return objection;
}

async function prompt(session: Session): Promise<string | undefined> {
  const { memos, event } = session;
  const promptKey = session.keyOf("held prompt", event.prompt);
  const heldRun = await memos.get<string>(promptKey);
  const run = heldRun !== undefined && (await memos.claim(promptKey)) ? heldRun : newId("turn");
  const objection = await objectionToSending(session, run, event.unread_results);
  if (objection) return objection;
  const files = event.mentioned_files.flatMap(({ path, text }) =>
    observationsOf(`file_${session.keyOf(path, text)}`, `${path}\n${text}`, "file"),
  );
  try {
    await session.gate(run).passAll([...wordSteps("prompt", { kind: "user", text: event.prompt }), ...files]);
  } catch (error) {
    if (error instanceof Refusal && error.outcome === "hold") await memos.write([[promptKey, run]]);
    throw error;
  }
  await memos.write([[session.keyOf("turn"), run]]);
}

async function toolUse(session: Session): Promise<void> {
  const { memos, event, tool, callId } = session;
  const heldKey = session.keyOf("held call", tool, canonicalJson(event.tool_input));
  const [current, heldRun] = [await session.currentRun(), await memos.get<string>(heldKey)];
  // People often approve after the turn has ended, so a held call stays in its run. Neither run may be halted.
  const run = heldRun ?? current;
  if (run !== current) await session.gate(current).passAll([]);
  if (heldRun !== undefined) await memos.claim(heldKey);
  try {
    const decision = await session.gate(run).permit({ id: decisionIdOf(event), tool, args: event.tool_input });
    await memos.write([[session.keyOf("tool use", callId), { run, decision }]]);
  } catch (error) {
    if (!(error instanceof Refusal)) throw error;
    if (error.isUnderReview) await memos.write([[heldKey, run]]);
    // Its result will be the refusal itself.
    await markPassed(session, callId);
    throw error;
  }
}

async function batch(session: Session): Promise<string | undefined> {
  const run = await session.currentRun();
  const { agent_id, tool_calls, unread_results } = session.event;
  if (!agent_id) await closeTypedSkill(session, run);
  const objection = await objectionToSending(session, run, [...tool_calls, ...unread_results]);
  await session.gate(run).passAll([]);
  return objection;
}

async function stop(session: Session): Promise<void> {
  const [run, content] = [await session.currentRun(), session.event.last_assistant_message];
  await closeTypedSkill(session, run);
  await closeAtEnd(session);
  if (content) await session.gate(run, 0).pass({ id: newId("respond"), stage: "respond", content });
}

async function end(session: Session): Promise<void> {
  await closeAtEnd(session);
  await sayGoodbye(session.core, session.caller, session.event.session_id);
}

const HANDLERS = new Map<string, Handler>([
  ["UserPromptSubmit", (session) => (isNotification(session.event.prompt) ? notification : prompt)(session)],
  ["PreToolUse", toolUse],
  ["PreSkillShellCommand", toolUse],
  ["PostToolUse", (session) => judgeResult(session, session.event.tool_response ?? "", { threw: false })],
  ["PostToolUseFailure", (session) => judgeResult(session, session.event.error ?? "", { threw: true })],
  ["PostToolBatch", batch],
  ["PreCompact", async (s) => objectionToSending(s, await s.currentRun(), s.event.unread_results)],
  ["Stop", stop],
  ["SessionEnd", end],
]);

export async function answerHookEvent(core: Core, caller: AgentCaller, event: HookEvent, signal: AbortSignal) {
  const name = event.hook_event_name;
  try {
    const objection = await HANDLERS.get(name)?.(new Session(core, caller, event, signal));
    return objection ? refusalFor(name, objection, { stop: true }) : NO_OBJECTION;
  } catch (error) {
    if (!(error instanceof Refusal)) throw error;
    const refusal = refusalFor(name, error.message, { stop: error.outcome === "halt" });
    return name === "PostToolUse" ? { ...refusal, ...withholding(event.tool_name, event.tool_response) } : refusal;
  }
}
