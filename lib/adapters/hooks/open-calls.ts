// Permits that no result closes. A halt's receipt takes an open one for work that may still be running.

import type { Permit } from "@/lib/adapters/gate";
import { newId } from "@/lib/base/ids";
import type { ReadEvent } from "./read-event.worker";
import type { Session } from "./session";

const MAX_PERMITS_CLOSED_AT_ONCE = 200;
/** Begins the ids of a subagent's decisions. It may work on after the turn has ended. */
const SUBAGENT = "subagent_";
/** Begins those of the shell commands in a skill that the user typed. */
const TYPED_SKILL = "skill_";

export const decisionIdOf = ({ subagent, isTypedByUser, tool_use_id }: ReadEvent): string =>
  (subagent ? SUBAGENT : isTypedByUser ? TYPED_SKILL : "") + (tool_use_id ?? newId("call"));

export const keepOpen = (session: Session, { decision }: Permit, task: string): Promise<void> =>
  session.memos.write([[session.keyOf("task", decision), task]]);

type OpenCall = Permit & { task: string | undefined };
/** That the call ended well, why it did not, or undefined if it has not ended. */
type Ending = true | { layer: "agent" | "tool"; message: string; mayHaveRun?: true } | undefined;

async function closeCalls(session: Session, endingOf: (call: OpenCall) => Ending): Promise<void> {
  const { db } = session.core;
  const where = { agent: session.caller.name, instance: session.event.session_id };
  for (const { runId, step: decision } of await db.permit.findMany({ where, take: MAX_PERMITS_CLOSED_AT_ONCE })) {
    const { name: run } = await db.run.findUniqueOrThrow({ where: { id: runId } });
    const ending = endingOf({ run, decision, task: await session.memos.get(session.keyOf("task", decision)) });
    if (ending === true) await session.gate(run).send({ id: newId("act"), stage: "act", decision, ok: true });
    else if (ending) await session.gate(run).abandon(decision, ending.layer, ending.message, ending.mayHaveRun);
  }
}

export async function closeNotifiedTasks(session: Session): Promise<void> {
  const statuses = session.event.endedTasks;
  if (statuses.size === 0) return;
  await closeCalls(session, ({ task }) => {
    const status = statuses.get(task ?? "");
    if (status === undefined) return undefined;
    return status !== "failed" || { layer: "tool", message: "The task failed in the background." };
  });
}

/** A skill's shell commands have no result event, but the skill loads only once they have all succeeded. */
export async function closeCallsEndedBy(session: Session): Promise<void> {
  const { failed, names } = session.event.result;
  if (session.tool === "Skill") {
    const ending = !failed || ({ layer: "tool", message: "The skill did not load." } as const);
    const prefix = `${decisionIdOf(session.event)}:`;
    await closeCalls(session, ({ decision }) => (decision.startsWith(prefix) ? ending : undefined));
  } else if (session.tool === "TaskStop" && !failed && names !== undefined)
    await closeCalls(session, ({ task }) => task === names || undefined);
}

/** Call it once the model has answered in this run. */
export const closeTypedSkill = (session: Session, current: string): Promise<void> =>
  closeCalls(session, ({ run, decision }) => (run === current && decision.startsWith(TYPED_SKILL)) || undefined);

/** A call that the user declined gets no further event. Claude Code ends its own tasks when the session ends. */
export function closeAtEnd(session: Session): Promise<void> {
  const { name, runningTasks: running } = session.event;
  return closeCalls(session, ({ decision, task }) => {
    if (task !== undefined) return name === "SessionEnd" || (running && !running.includes(task)) || undefined;
    if (decision.startsWith(SUBAGENT) && name !== "SessionEnd") return undefined;
    return {
      layer: "agent",
      message: "The turn ended with no result. The call may have been declined.",
      mayHaveRun: true,
    };
  });
}
