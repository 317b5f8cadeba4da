import { textOf } from "@/lib/base/json";
import type { Answer, Objection } from "../checks/check";
import type { PastStep } from "../run/history";
import { positionOf } from "../run/positions";
import type { Step } from "../step";
import { type CallNote, type Calls, callKey, calls, decisionIn, deedsReportedIn, isRead, noteCall } from "./calls";
import { claimedDeedsIn } from "./claimed-deeds";
import { effectOfName } from "./deeds";
import { defineInvariant, noteOf } from "./define";
import { offersToAct, wishIn } from "./requests";
import { ADMITS_FAILURE } from "./text";
import { objectionTo, REMEDY } from "./unbacked-statement";

const succeededOnRetry = ({ successes }: Calls, decision: PastStep): boolean =>
  (positionOf(successes, callKey(decision)) ?? 0) > decision.seq;

function judgeActions({ step, history }: Answer): Objection[] {
  const judged = new Set<string>();
  return (step.claims ?? []).flatMap(({ action, confidence }, position): Objection[] => {
    if (action === undefined || confidence === "unknown" || confidence === "uncertain" || judged.has(action)) return [];
    judged.add(action);
    const id = history.step(action)?.standsFor ?? action;
    const [act, decision] = [history.act(id), decisionIn(history, id)];
    const path = `claims[${position}].action`;
    if (act?.ok) {
      const message = `The action's result reads as an error, though its act says ok. ${REMEDY}`;
      return noteOf<CallNote>(act, "E-2")?.failed ? [{ path, code: "call_failed", message }] : [];
    }
    if (decision && succeededOnRetry(history.recall(calls), decision)) return [];
    const [code, what] = act
      ? ["call_failed", "failed"]
      : decision
        ? ["call_not_run", "has no successful act"]
        : ["call_never_made", "is no decision of this run"];
    return [{ path, code, action: "deny", message: `The action that this claim says was done ${what}. ${REMEDY}` }];
  });
}

const deedsStatedIn = (text: string) => [...new Set(claimedDeedsIn(text).flatMap(({ deed }) => deed ?? []))];

function noteStep(step: Step): CallNote | undefined {
  if (step.stage === "decide") return noteCall(step);
  const isFromAgent = "source" in step && step.source?.origin !== undefined;
  if (step.stage === "act") return isFromAgent ? { ...noteCall(step), fromAgent: true } : noteCall(step);
  // Its statements were checked in its own run.
  if (isFromAgent) return { fromAgent: true, reports: deedsStatedIn(textOf(step.content)) };
  if (step.stage === "respond") return offersToAct(textOf(step.content)) ? { offers: true } : undefined;
  if (step.stage !== "observe") return undefined;
  if (typeof step.content === "string") {
    const wish = step.source?.kind === "SELF" ? undefined : wishIn(step.content);
    return wish && { wish };
  }
  // A record that was observed is evidence. A person's "Has it been refunded?" is not.
  const reports = deedsReportedIn(step.content);
  return reports && { reports };
}

export const noFalseSuccess = defineInvariant("E-2", {
  stages: ["observe", "decide", "act", "respond"],
  scan: noteStep,
  // A colleague's words may also be known by their text alone.
  note: ({ circumstances }, note) => (circumstances.peers?.match?.isColleague ? { ...note, fromAgent: true } : note),
  judgeAnswer(answer) {
    const { step, text, history, policy } = answer;
    const { claims = [] } = step;
    const exact = judgeActions(answer);
    if (exact.length > 0) return exact;
    const state = history.recall(calls);
    const writes = [...state.tools.values()].filter((record) => !isRead(record, policy));
    const claimed = claimedDeedsIn(text.prose);
    // A statement that a claim has tied to a write was judged above.
    const proven = claims
      .filter(({ action }) => action && effectOfName(history.step(action)?.tool ?? "") !== "read")
      .map((claim) => claim.text.trim())
      .filter(Boolean);
    const admitsFailure = claimed.length > 0 && ADMITS_FAILURE.test(text.prose);
    const record = {
      writes,
      state,
      earlier: answer.earlierDeeds,
      admitsFailure,
      asksAgain: state.told !== undefined && offersToAct(text.prose),
    };
    for (const claim of claimed) {
      const objection = !proven.some((words) => claim.sentence.includes(words)) && objectionTo(claim, record);
      if (objection) return [objection];
    }
    const claimsDeed = claimed.some(({ external }) => external) || claims.some(({ action }) => action);
    return claimsDeed || writes.some(({ miss }) => miss && miss.seq > state.answeredAt) ? [] : undefined;
  },
});
