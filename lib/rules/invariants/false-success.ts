import type { Case, Objection } from "../check";
import type { PastStep } from "../history";
import type { StepAt } from "../step";
import {
  type CallNote,
  type Calls,
  calls,
  deedsReportedIn,
  isRead,
  type Miss,
  noteCall,
  type ToolRecord,
  targetDigest,
} from "./calls";
import { type ClaimedDeed, claimedDeedsIn } from "./claimed-deeds";
import { canDo } from "./deeds";
import { defineInvariant, noteOf } from "./define";
import { ADMITS_FAILURE, proseOf, termsOf } from "./text";

type Answering = Case<StepAt<"respond">>;

const REMEDY = "Report what happened, or try the call again.";

function succeededOnRetry({ decisions, acts }: Calls, decision: PastStep): boolean {
  const args = noteOf(decision, "O-1");
  return [...decisions.values()].some(
    (later) =>
      later.seq > decision.seq &&
      later.tool === decision.tool &&
      noteOf(later, "O-1") === args &&
      acts.get(later.id)?.ok,
  );
}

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

function latestMiss({ miss, waiting }: ToolRecord): Miss | undefined {
  // Permits are few, unless an integration never reports its acts.
  const open = waiting.size > 0 ? [...waiting.values()].at(-1) : undefined;
  return open && (!miss || open.seq > miss.seq) ? open : miss;
}

const namedTargets = (sentence: string): string[] =>
  (sentence.match(/[\w/-]{0,100}[\d/][\w./-]{0,100}\w|\b[A-Z]{5,12}\b/g) ?? []).map(targetDigest);

const RUNS_ANYTHING = /bash|shell|exec|terminal|command|python/i;

interface Evidence {
  writes: ToolRecord[];
  state: Calls;
  admitsFailure: boolean;
}

/** The write that went wrong and that this statement passes off as done. */
function contradicts(
  claim: ClaimedDeed,
  record: ToolRecord,
  { writes, state, admitsFailure }: Evidence,
): Miss | undefined {
  const miss = latestMiss(record);
  if (!miss || (miss.target && record.succeededOn.has(miss.target) && record.succeededAt > miss.seq)) return undefined;
  const { deed } = claim;
  const named = namedTargets(claim.sentence);
  const namesIt = miss.target !== undefined && named.includes(miss.target);
  if (record.succeededAt > miss.seq) return namesIt && deed === record.effect ? miss : undefined;
  if (!namesIt && named.some((target) => record.succeededOn.has(target))) return undefined;

  const others = writes.filter((other) => other !== record && other.succeededAt > 0);
  const doneOtherwise = others.filter((other) => deed === undefined || canDo(other.effect, deed));
  if (
    doneOtherwise.some(
      (other) => other.succeededAt > miss.seq && (other.effect === record.effect || RUNS_ANYTHING.test(other.tool)),
    )
  )
    return undefined;
  const sameDeed = deed === record.effect;
  if (admitsFailure || miss.seq < state.answeredAt) {
    // The answer may be about something else by now, so only a plain match counts.
    const unbacked =
      record.succeededAt === 0 && !doneOtherwise.some(({ effect }) => effect === deed || effect === "any");
    return sameDeed &&
      claim.external &&
      (unbacked || (namesIt && !admitsFailure && !record.succeededOn.has(miss.target ?? "")))
      ? miss
      : undefined;
  }
  if (deed === undefined || sameDeed) return miss;
  const mentioned = termsOf(claim.sentence);
  const related = canDo(record.effect, deed) || termsOf(record.tool).some((term) => mentioned.includes(term));
  return related && !doneOtherwise.some(({ effect }) => effect === deed) ? miss : undefined;
}

function judgeStatement(claim: ClaimedDeed, evidence: Evidence): Objection | undefined {
  const { writes, state } = evidence;
  for (const record of writes) {
    const miss = contradicts(claim, record, evidence);
    if (!miss) continue;
    const message = `The answer says that this was done, but the call to ${record.tool} ${miss.how}. ${REMEDY}`;
    return { ...claim.locus, code: miss.how === "failed" ? "call_failed" : "call_not_run", message };
  }
  const { deed, external, ownWork } = claim;
  if (deed === undefined || !external || (!ownWork && state.reported.has(deed))) return undefined;
  if (writes.some(({ effect, succeededAt }) => succeededAt > 0 && canDo(effect, deed))) return undefined;
  return {
    ...claim.locus,
    code: "call_never_made",
    message: "The answer says that this was done, but no call in the run did it. Make the call, or do not say so.",
  };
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
    // A statement that a claim has tied to its decision was judged above.
    const proven = (step.claims ?? [])
      .filter(({ action }) => action)
      .map(({ text }) => text.trim())
      .filter(Boolean);
    const evidence = {
      writes: writesOf(facts),
      state: run.history.recall(calls),
      admitsFailure: ADMITS_FAILURE.test(proseOf(step)),
    };
    for (const claim of claimed) {
      const objection = !proven.some((text) => claim.sentence.includes(text)) && judgeStatement(claim, evidence);
      if (objection) return [objection];
    }
    return [];
  },
});
