import { takeUpOrSend } from "@/lib/adapters/held-steps";
import { Refusal } from "@/lib/adapters/refusal";
import { newId } from "@/lib/base/ids";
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
  const files = event.mentioned_files.flatMap(({ path, text }) =>
    observationsOf(`file_${session.keyOfText(path, text)}`, `${path}\n${text}`, "file"),
  );
  const [key, fresh] = [session.keyOfText("held prompts", event.prompt), { run: newId("turn"), id: "prompt" }];
  let objection: string | undefined;
  await takeUpOrSend(memos, key, fresh, async ({ run, id }, onHold) => {
    objection = await objectionToSending(session, run, event.unread_results);
    if (objection) return id;
    const steps = [...wordSteps(id, { kind: "user", text: event.prompt }), ...files];
    await session.gate(run).passAll(steps, () => onHold({ id, isUnderReview: true }));
    await memos.write([[session.keyOf("turn"), run]]);
    return id;
  });
  return objection;
}

async function toolUse(session: Session): Promise<void> {
  const { memos, event, tool, callId } = session;
  const call = { id: decisionIdOf(event), tool, args: event.tool_input };
  try {
    const permit = await session.gate(await session.currentRun()).permit(call, event.session_id);
    await memos.write([[session.keyOf("tool use", callId), permit]]);
  } catch (error) {
    // Its result will be the refusal itself.
    if (error instanceof Refusal) await markPassed(session, callId);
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
