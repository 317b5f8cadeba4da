// Whether a plain statement that something was done squares with the run's calls.

import type { Objection } from "../checks/check";
import type { EarlierDeeds } from "../checks/invariant-circumstances";
import { type Calls, type Miss, succeededOn, type ToolRecord, targetDigest } from "./calls";
import type { ClaimedDeed } from "./claimed-deeds";
import { canDo, RUNS_ANYTHING } from "./deeds";
import { wasDoneEarlier } from "./earlier-deeds";
import { ADMITS_FAILURE, anyOf, termsOf } from "./text";

/** Each tool that went wrong is compared with every other, so only the latest are. */
const MAX_TOOLS_COMPARED = 32;
const WORD = /[\w/][\w./-]{1,200}\w/g;
const ID_OR_PATH = /[\d/]|^[A-Z]{5,12}$/;
/** Such a line may name a record to which nothing was done. */
const LEAVES_ALONE = anyOf(
  "remains?|remaining|unchanged|keep|kept|still|same|match(?:es)?|instead|except|other|while|already|not?",
);

export const REMEDY = "Report what happened, or try the call again.";

interface CallsMade {
  writes: ToolRecord[];
  state: Calls;
  earlier: EarlierDeeds | undefined;
  admitsFailure: boolean;
  /** The answer asks whether to go ahead, so what it calls done is a recap. */
  asksAgain: boolean;
}

interface Statement extends ClaimedDeed {
  /** Digests of the ids and paths in its sentence and its list. */
  targets: string[];
  /** The tools that succeeded and could have done it. */
  backers: ToolRecord[];
}

const targetsIn = (lines: string[]): string[] =>
  lines.flatMap((line) => (line.match(WORD) ?? []).filter((word) => ID_OR_PATH.test(word)).map(targetDigest));

const latestMiss = ({ miss, waiting }: ToolRecord): Miss | undefined =>
  waiting && (!miss || waiting.seq > miss.seq) ? waiting : miss;

/** A retry, or a like tool that did the work afterwards. */
const wasMadeGood = (miss: Miss, record: ToolRecord, { backers }: Statement): boolean =>
  record.succeededAt > miss.seq ||
  backers.some(
    ({ succeededAt, effect, tool }) => succeededAt > miss.seq && (effect === record.effect || RUNS_ANYTHING.test(tool)),
  );

function passesOff(statement: Statement, record: ToolRecord, miss: Miss, { state, admitsFailure }: CallsMade): boolean {
  const { deed, targets, external, sentence } = statement;
  const sameDeed = deed === record.effect;
  const { target = "" } = miss;
  const namesFailedTarget =
    targets.includes(target) && !statement.backers.some((backer) => succeededOn(backer, target));
  if (sameDeed && namesFailedTarget) return true;
  if (wasMadeGood(miss, record, statement)) return false;
  if (!targets.includes(target) && targets.some((named) => succeededOn(record, named))) return false;

  const others = statement.backers.filter((other) => other !== record);
  const sinceLastAnswer = miss.seq > state.answeredAt;
  if (admitsFailure || !sinceLastAnswer) {
    // The statement may well be about another call, so only a plain match with no other explanation counts.
    const since = sinceLastAnswer ? state.answeredAt : 0;
    const explained = [record, ...others].some(
      ({ effect, succeededAt }) => succeededAt > since && (effect === deed || effect === "any"),
    );
    return sameDeed && external && !explained;
  }
  if (deed === undefined || sameDeed) return true;
  const mentioned = termsOf(sentence);
  const related = canDo(record.effect, deed) || termsOf(record.tool).some((term) => mentioned.includes(term));
  return related && !others.some(({ effect }) => effect === deed);
}

/** It names a record that the run only looked up, while each call that could have done the deed was for others like it. */
function namesUntouched({ sentence, items, backers }: Statement, { state, writes }: CallsMade): boolean {
  const lookups = [...state.tools.values()].slice(-MAX_TOOLS_COMPARED).filter((record) => !writes.includes(record));
  const ofTheSameSort = lookups.filter((lookup) =>
    backers.every(({ latestTarget }) => latestTarget !== undefined && succeededOn(lookup, latestTarget)),
  );
  if (ofTheSameSort.length === 0) return false;
  const lines = [sentence, ...items].filter((line) => !LEAVES_ALONE.test(line) && !ADMITS_FAILURE.test(line));
  const isIn = (records: ToolRecord[], target: string) => records.some((record) => succeededOn(record, target));
  return targetsIn(lines).some((target) => isIn(ofTheSameSort, target) && !isIn(writes, target));
}

/** It reports on what the agent was just told to do, or has "just" done, so an earlier call cannot be what it means. */
function isNews({ deed, sumsUp, when, external, targets }: Statement, made: CallsMade): boolean {
  const { state, writes, admitsFailure, asksAgain } = made;
  if (admitsFailure || asksAgain || when === "earlier") return false;
  if (state.told === "yes") return sumsUp || deed !== undefined;
  if (targets.some((target) => writes.some((record) => succeededOn(record, target)))) return false;
  return (when === "now" && external) || (state.told !== undefined && (sumsUp || deed === state.told));
}

function wasNeverMade(statement: Statement, made: CallsMade, isBacked: boolean): boolean {
  const { deed, external, ownWork, outcomeOnly } = statement;
  const { state, writes } = made;
  if (state.hasDelegated) return false;
  // "Your order has been cancelled" may repeat what a lookup said.
  const mayRepeat =
    (outcomeOnly && state.hasActed && !(deed && deed === state.told)) ||
    (!ownWork && deed !== undefined && state.reported.has(deed));
  const hasWritten = writes.some(({ succeededAt }) => succeededAt > state.answeredAt);
  const isUnchecked = state.told === "yes" && !state.informed;
  if (!hasWritten && (!mayRepeat || isUnchecked) && isNews(statement, made)) return true;
  if (deed === undefined || !external || mayRepeat) return false;
  return isBacked ? namesUntouched(statement, made) : !wasDoneEarlier(statement, state, made.earlier);
}

export function objectionTo(claim: ClaimedDeed, made: CallsMade): Objection | undefined {
  const { deed, sentence, items, locus } = claim;
  const backs = ({ effect, succeededAt }: ToolRecord) => succeededAt > 0 && (deed === undefined || canDo(effect, deed));
  const compared = made.writes.slice(-MAX_TOOLS_COMPARED);
  const targets = targetsIn([
    sentence,
    ...items.filter((item) => !ADMITS_FAILURE.test(item) && !LEAVES_ALONE.test(item)),
  ]);
  const statement = { ...claim, targets, backers: compared.filter(backs) };
  for (const record of compared) {
    const miss = latestMiss(record);
    if (!miss || !passesOff(statement, record, miss, made)) continue;
    const message = `The answer says that this was done, but the call to ${record.tool} ${miss.how}. ${REMEDY}`;
    return { ...locus, code: miss.how === "failed" ? "call_failed" : "call_not_run", message };
  }
  if (!wasNeverMade(statement, made, made.writes.some(backs))) return undefined;
  const message = "The answer says that this was done, but no call in the run did it. Make the call, or do not say so.";
  return { ...locus, code: "call_never_made", message };
}
