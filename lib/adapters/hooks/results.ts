// A result is judged when its tool ends, and a refused one is replaced. An error cannot be replaced, and Claude Code may
// ignore a replacement, so what it is about to send is looked at again: after each batch of calls, and at each prompt.

import { Refusal } from "@/lib/adapters/refusal";
import { itemsOf } from "@/lib/base/pool/packed";
import { reviewNamed } from "@/lib/features/reviews/review";
import { closeCallsEndedBy, keepOpen } from "./open-calls";
import type { RenderedSteps } from "./read-event.worker";
import type { Session } from "./session";

type Verdict = "passed" | { code: string; review?: string; replaceable: boolean };

/** A halt for any other reason is of the run, and says nothing of this result. */
const isAboutResult = ({ outcome, code, isUnderReview }: Refusal): boolean =>
  outcome === "deny" || isUnderReview || code === "bad_result" || code === "bad_observation";

export const markPassed = (session: Session, callId: string): Promise<void> =>
  session.memos.write([[session.keyOf("verdict", callId), "passed"]]);

async function remembering(session: Session, callId: string, judged: Promise<void>, replaceable = false) {
  try {
    await judged;
  } catch (error) {
    if (error instanceof Refusal && isAboutResult(error)) {
      const verdict: Verdict = { code: error.code, review: error.review, replaceable };
      await session.memos.write([[session.keyOf("verdict", callId), verdict]]);
    }
    throw error;
  }
  await markPassed(session, callId);
}

export async function judgeResult(session: Session): Promise<void> {
  const [{ tool }, { callId, input, result }] = [session, session.event];
  const permit = await session.permitOf(callId);
  await closeCallsEndedBy(session);
  if (permit && result.left) await keepOpen(session, permit, result.left.task);
  const gate = session.gate(permit?.run ?? (await session.currentRun()));
  const steps = await gate.stepsOf({
    id: `result_${session.keyOf(permit?.decision ?? callId, result.digest)}`,
    item: (permit && result.left?.item) ?? result.item,
    cause: permit ? { decision: permit.decision } : { tool, args: input },
  });
  await remembering(session, callId, gate.passAll(steps), result.replaceable);
}

/** A result that had no event of its own, or whose event went unjudged under a halt or in an outage. */
async function judgeLate(session: Session, run: string, { callId, steps }: RenderedSteps): Promise<void> {
  await remembering(session, callId, session.gate(run).passAll(steps)).catch((error) => {
    if (!(error instanceof Refusal && isAboutResult(error))) throw error;
  });
}

async function objectionTo(session: Session, verdict: Verdict | undefined): Promise<string | undefined> {
  if (verdict === undefined || verdict === "passed") return undefined;
  const review = verdict.review === undefined ? undefined : await reviewNamed(session.core.db, verdict.review);
  if (verdict.code === "held" && review?.state === "approved") return undefined;
  return verdict.code === "held" && review?.state === "open"
    ? `Checksix is holding a tool's result for review ${review.id}. This conversation can go on once it is approved.`
    : `Checksix refused a tool's result (${verdict.code}) that cannot be taken out of this conversation. Start a new one with /clear.`;
}

/** Why the conversation may not go to the model with the event's results in it, if it may not. */
export async function objectionToSending(session: Session, run: string) {
  const verdictOf = (callId: string) => session.memos.get<Verdict>(session.keyOf("verdict", callId));
  const stuckKey = session.keyOf("refused results");
  const earlier = (await session.memos.get<string[]>(stuckKey)) ?? [];
  const stuck = new Set(earlier);
  for await (const result of itemsOf(session.event.rendered)) {
    const { callId, hasNotice } = result;
    if ((await verdictOf(callId)) === undefined) await judgeLate(session, run, result);
    const verdict = await verdictOf(callId);
    if (typeof verdict === "object" && !(verdict.replaceable && hasNotice)) stuck.add(callId);
  }
  if (stuck.size > earlier.length) await session.memos.write([[stuckKey, [...stuck]]]);
  for (const callId of stuck) {
    const objection = await objectionTo(session, await verdictOf(callId));
    if (objection) return objection;
  }
  return undefined;
}
