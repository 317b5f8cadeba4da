// A result is judged when its tool ends, and a refused one is replaced. An error cannot be replaced, and Claude Code may
// ignore a replacement, so what it is about to send is looked at again: after each batch of calls, and at each prompt.

import { Refusal } from "@/lib/adapters/refusal";
import { isObject, type Json, textOf } from "@/lib/base/json";
import { reviewNamed } from "@/lib/features/reviews/review";
import { textIn } from "@/lib/formats/conversation/content";
import { observationsOf, resultSteps } from "@/lib/formats/conversation/steps";
import { toolFailed } from "@/lib/rules/tool-failure";
import type { RenderedResult } from "./event";
import { closeCallsEndedBy, keepOpen, taskLeftBy } from "./open-calls";
import type { Session } from "./session";
import { NOTICE } from "./withhold";

type Verdict = "passed" | { code: string; review?: string; replaceable: boolean };

/** A halt for any other reason is of the run, and says nothing of this result. */
const isAboutResult = ({ outcome, code, isUnderReview }: Refusal): boolean =>
  outcome === "deny" || isUnderReview || code === "bad_result" || code === "bad_observation";

/** Claude Code gives an MCP tool's result as its list of parts. */
const isAllText = (output: Json): boolean =>
  Array.isArray(output) && output.every((part) => isObject(part) && part.type === "text");

export const markPassed = (session: Session, callId: string): Promise<void> =>
  session.memos.write([[session.keyOf("verdict", callId), "passed"]]);

/** `replaceable`: a replacement is sent, and the notice in it will tell it from the result. */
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

/** `threw`: the output is the error of a call that Claude Code itself takes for failed. */
export async function judgeResult(session: Session, output: Json, { threw }: { threw: boolean }): Promise<void> {
  const { callId, tool, event } = session;
  const [permit, text] = [await session.permitOf(callId), textOf(output)];
  const failed = threw || toolFailed({ output });
  await closeCallsEndedBy(session, output, failed);
  const cause = permit ? { decision: permit.decision } : { tool, args: event.tool_input };
  const id = `result_${session.keyOfText(permit?.decision ?? callId, text)}`;
  const task = permit && taskLeftBy(tool, output);
  if (permit && task) await keepOpen(session, permit, task);
  const read = tool.startsWith("mcp__") && isAllText(output) ? textIn(output) : output;
  const steps = resultSteps(id, { output: read, failed, running: Boolean(task) }, cause);
  const judged = session.gate(permit?.run ?? (await session.currentRun())).passAll(steps);
  await remembering(session, callId, judged, !threw && !text.includes(NOTICE));
}

/** A result that had no event of its own, or whose event went unjudged under a halt or in an outage. */
async function judgeLate(session: Session, run: string, callId: string, text: string): Promise<void> {
  const steps = observationsOf(`unread_${session.keyOfText(callId, text)}`, text, "tool");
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

/** Why the conversation may not go to the model with these results in it, if it may not. */
export async function objectionToSending(session: Session, run: string, results: RenderedResult[]) {
  const verdictOf = (callId: string) => session.memos.get<Verdict>(session.keyOf("verdict", callId));
  const stuckKey = session.keyOf("refused results");
  const earlier = (await session.memos.get<string[]>(stuckKey)) ?? [];
  const stuck = new Set(earlier);
  for (const { tool_use_id: callId, tool_response: response } of results) {
    const text = textIn(response);
    if ((await verdictOf(callId)) === undefined) await judgeLate(session, run, callId, text);
    const verdict = await verdictOf(callId);
    if (typeof verdict === "object" && !(verdict.replaceable && text.includes(NOTICE))) stuck.add(callId);
  }
  if (stuck.size > earlier.length) await session.memos.write([[stuckKey, [...stuck]]]);
  for (const callId of stuck) {
    const objection = await objectionTo(session, await verdictOf(callId));
    if (objection) return objection;
  }
  return undefined;
}
