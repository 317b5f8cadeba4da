import type { Case, Objection } from "../check";
import type { PastStep } from "../history";
import type { StepAt } from "../step";
import { type CallNote, type Calls, callKey, calls, deedsReportedIn, isRead, noteCall, type ToolRecord } from "./calls";
import { type ClaimedDeed, claimedDeedsIn } from "./claimed-deeds";
import { effectOfName } from "./deeds";
import { defineInvariant, noteOf } from "./define";
import { ADMITS_FAILURE, proseOf } from "./text";
import { objectionTo, REMEDY } from "./unbacked-statement";

type Answering = Case<StepAt<"respond">>;

const succeededOnRetry = ({ successes }: Calls, decision: PastStep): boolean =>
  (successes.get(callKey(decision)) ?? 0) > decision.seq;

function judgeActions({ step, run }: Answering): Objection[] {
  const judged = new Set<string>();
  return (step.claims ?? []).flatMap(({ action, confidence }, position): Objection[] => {
    if (action === undefined || confidence === "unknown" || confidence === "uncertain" || judged.has(action)) return [];
    judged.add(action);
    const state = run.history.recall(calls);
    const [act, decision] = [state.acts.get(action), state.decisions.get(action)];
    const path = `claims[${position}].action`;
    if (act?.ok) {
      const message = `The action's result reads as an error, though its act says ok. ${REMEDY}`;
      return noteOf<CallNote>(act, "E-2")?.failed ? [{ path, code: "call_failed", message }] : [];
    }
    if (decision && succeededOnRetry(state, decision)) return [];
    const [code, what] = act
      ? ["call_failed", "failed"]
      : decision
        ? ["call_not_run", "has no successful act"]
        : ["call_never_made", "is no decision of this run"];
    return [{ path, code, action: "deny", message: `The action that this claim says was done ${what}. ${REMEDY}` }];
  });
}

const writesOf = ({ run, policy }: Case): ToolRecord[] =>
  [...run.history.recall(calls).tools.values()].filter((record) => !isRead(record, policy));

export const noFalseSuccess = defineInvariant("E-2", {
  stages: ["observe", "decide", "act", "respond"],
  scan(step): { note?: CallNote; claimed?: ClaimedDeed[] } {
    if (step.stage === "respond") return { claimed: claimedDeedsIn(proseOf(step)) };
    if (step.stage !== "observe") return { note: noteCall(step) };
    // A record that was observed is evidence. A person's "Has it been refunded?" is not.
    const reports = typeof step.content === "string" ? undefined : deedsReportedIn(step.content);
    return { note: reports && { reports } };
  },
  note: (_facts, { note }) => note,
  exercises(facts, { claimed }) {
    const { step, run } = facts;
    if (step.stage !== "respond") return false;
    if (claimed?.some(({ external }) => external) || step.claims?.some(({ action }) => action)) return true;
    return writesOf(facts).some(({ miss }) => miss && miss.seq > run.history.recall(calls).answeredAt);
  },
  judge(facts, { claimed = [] }) {
    const { step, run } = facts;
    if (step.stage !== "respond") return [];
    const exact = judgeActions({ ...facts, step });
    if (exact.length > 0 || claimed.length === 0) return exact;
    // A statement that a claim has tied to a write was judged above.
    const proven = (step.claims ?? [])
      .filter(({ action }) => action && effectOfName(run.history.step(action)?.tool ?? "") !== "read")
      .map(({ text }) => text.trim())
      .filter(Boolean);
    const answer = {
      writes: writesOf(facts),
      state: run.history.recall(calls),
      admitsFailure: ADMITS_FAILURE.test(proseOf(step)),
    };
    for (const claim of claimed) {
      const objection = !proven.some((text) => claim.sentence.includes(text)) && objectionTo(claim, answer);
      if (objection) return [objection];
    }
    return [];
  },
});
