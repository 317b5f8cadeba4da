import { takeUpOrSend } from "@/lib/adapters/held-steps";
import { Refusal } from "@/lib/adapters/refusal";
import { newId } from "@/lib/base/ids";
import { joinBytes } from "@/lib/base/pool/bytes";
import { pagesOf } from "@/lib/base/pool/packed";
import type { Core } from "@/lib/features/core";
import { agentNamed, rosterView } from "@/lib/features/fleet/agents/roster";
import type { AgentCaller } from "@/lib/features/fleet/people/caller";
import { sayGoodbye } from "@/lib/features/kill-switch/signal/retire-instance";
import { mayStopReading } from "@/lib/rules/judging/may-stop-text";
import { closeAtEnd, closeNotifiedTasks, closeTypedSkill, decisionIdOf } from "./open-calls";
import type { ReadEvent } from "./read-event.worker";
import { NO_OBJECTION, refusalFor } from "./replies";
import { judgeResult, markPassed, objectionToSending } from "./results";
import { Session } from "./session";

/** Throws a `Refusal`, or resolves with why the conversation may not go to the model. */
type Handler = (session: Session) => Promise<string | undefined> | Promise<void>;

/** It is a task's result and no new task, so it neither escapes a halt of the run nor gets a fresh budget. */
async function notification(session: Session): Promise<string | undefined> {
  await closeNotifiedTasks(session);
  const run = await session.currentRun();
  const [objection, gate] = [await objectionToSending(session, run), session.gate(run)];
  if (!objection)
    await gate.passAll(await gate.stepsOf({ id: newId("notification"), item: session.event.prompt.item }));
  return objection;
}

async function prompt(session: Session): Promise<string | undefined> {
  const [{ memos }, { prompt, files }] = [session, session.event];
  let objection: string | undefined;
  await takeUpOrSend(memos, prompt.heldKey, { run: newId("turn"), id: "prompt" }, async ({ run, id }, onHold) => {
    objection = await objectionToSending(session, run);
    if (objection) return id;
    const [gate, asHeld] = [session.gate(run), () => onHold({ id, isUnderReview: true })];
    const words = await gate.stepsOf({ id, item: prompt.item });
    await gate.passAll(await gate.passMost(pagesOf(files), words, asHeld), asHeld);
    await memos.write([[session.keyOf("turn"), run]]);
    return id;
  });
  return objection;
}

const stopsText = async ({ core, caller }: Session): Promise<boolean> =>
  mayStopReading(agentNamed(await core.writer.view(rosterView), caller.name).policy);

/** No event comes between what a typed skill loads and the model, so what the policy might stop must not load unread. */
async function refuseUnread(session: Session, what: string): Promise<string | undefined> {
  if (!(await stopsText(session))) return undefined;
  return `This agent's policy checks text before the model reads it, and Checksix cannot see ${what}. Ask Claude to use the skill, instead of typing it.`;
}

/** Under any other policy it has loaded, and is checked before the model can act on it. */
const judgeLoaded = async (session: Session, run: string): Promise<string | undefined> =>
  session.event.hasUnread && !(await stopsText(session)) ? objectionToSending(session, run) : undefined;

const expansion = async (session: Session): Promise<string | undefined> =>
  session.event.commandWasRead ? undefined : refuseUnread(session, "this command's text");

async function skillCommand(session: Session): Promise<string | undefined> {
  // If the model called the skill, the id begins with that call's, and the output is checked with its result.
  const isCalled = await session.permitOf(session.event.callId.replace(/:.*/, ""));
  return (isCalled ? undefined : await refuseUnread(session, "this shell command's output")) ?? toolUse(session);
}

async function toolUse(session: Session): Promise<string | undefined> {
  const [{ memos, event, tool }, { callId }] = [session, session.event];
  const call = { id: decisionIdOf(event), tool, args: event.input };
  try {
    const run = await session.currentRun();
    const objection = await judgeLoaded(session, run);
    if (objection) return objection;
    const permit = await session.gate(run).permit(call, event.session_id);
    await memos.write([[session.keyOf("tool use", callId), permit]]);
    return undefined;
  } catch (error) {
    // Its result will be the refusal itself.
    if (error instanceof Refusal) await markPassed(session, callId);
    throw error;
  }
}

async function batch(session: Session): Promise<string | undefined> {
  const run = await session.currentRun();
  if (!session.event.subagent) await closeTypedSkill(session, run);
  const objection = await objectionToSending(session, run);
  await session.gate(run).passAll([]);
  return objection;
}

async function stop(session: Session): Promise<string | undefined> {
  const [run, pieces] = [await session.currentRun(), session.event.lastMessage];
  await closeTypedSkill(session, run);
  await closeAtEnd(session);
  const objection = await judgeLoaded(session, run);
  for (const content of pieces) await session.gate(run, 0).pass({ id: newId("respond"), stage: "respond", content });
  return objection;
}

async function end(session: Session): Promise<void> {
  await closeAtEnd(session);
  await sayGoodbye(session.core, session.caller, session.event.session_id);
}

const HANDLERS = new Map<string, Handler>([
  ["UserPromptSubmit", (session) => (session.event.prompt.isNotification ? notification : prompt)(session)],
  ["UserPromptExpansion", expansion],
  ["PreToolUse", toolUse],
  ["PreSkillShellCommand", skillCommand],
  ["PostToolUse", judgeResult],
  ["PostToolUseFailure", judgeResult],
  ["PostToolBatch", batch],
  ["PreCompact", async (s) => objectionToSending(s, await s.currentRun())],
  ["Stop", stop],
  ["SessionEnd", end],
]);

/** Resolves with the answer's JSON. */
export async function answerHookEvent(core: Core, caller: AgentCaller, event: ReadEvent, signal: AbortSignal) {
  const { name, withholding } = event;
  try {
    const objection = await HANDLERS.get(name)?.(new Session(core, caller, event, signal));
    return JSON.stringify(objection ? refusalFor(name, objection, { stop: true }) : NO_OBJECTION);
  } catch (error) {
    if (!(error instanceof Refusal)) throw error;
    const refusal = JSON.stringify(refusalFor(name, error.message, { stop: error.outcome === "halt" }));
    // Two objects become one without being read.
    return withholding ? joinBytes([Buffer.from(`${refusal.slice(0, -1)},`), withholding.subarray(1)]) : refusal;
  }
}
