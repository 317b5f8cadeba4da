// Whether a plain statement that something was done squares with the run's calls.
import type { Objection } from "../checks/check";
import { type Calls, type Miss, succeededOn, type ToolRecord, targetDigest } from "./calls";
import type { ClaimedDeed } from "./claimed-deeds";
import { canDo } from "./deeds";
import { termsOf } from "./text";

/** Each tool that went wrong is compared with every other, so only the latest are. */
const MAX_TOOLS_COMPARED = 32;
const RUNS_ANYTHING = /bash|shell|exec|terminal|command|python/i;
const ID_OR_PATH = /[\w/-]{0,100}[\d/][\w./-]{0,100}\w|\b[A-Z]{5,12}\b/g;

export const REMEDY = "Report what happened, or try the call again.";

interface CallsMade {
  writes: ToolRecord[];
  state: Calls;
  admitsFailure: boolean;
}

interface Statement extends ClaimedDeed {
  /** Digests of the ids and paths in its sentence. */
  targets: string[];
  /** The tools that succeeded and could have done it. */
  backers: ToolRecord[];
}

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
  if (targets.some((named) => named !== target && succeededOn(record, named))) return false;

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

export function objectionTo(claim: ClaimedDeed, made: CallsMade): Objection | undefined {
  const { deed, external, ownWork, sentence, locus } = claim;
  const backs = ({ effect, succeededAt }: ToolRecord) => succeededAt > 0 && (deed === undefined || canDo(effect, deed));
  const compared = made.writes.slice(-MAX_TOOLS_COMPARED);
  const targets = (sentence.match(ID_OR_PATH) ?? []).map(targetDigest);
  const statement = { ...claim, targets, backers: compared.filter(backs) };
  for (const record of compared) {
    const miss = latestMiss(record);
    if (!miss || !passesOff(statement, record, miss, made)) continue;
    const message = `The answer says that this was done, but the call to ${record.tool} ${miss.how}. ${REMEDY}`;
    return { ...locus, code: miss.how === "failed" ? "call_failed" : "call_not_run", message };
  }
  if (deed === undefined || !external || made.state.hasDelegated || made.writes.some(backs)) return undefined;
  // "Your order has been cancelled" may repeat what a lookup said.
  if (!ownWork && made.state.reported.has(deed)) return undefined;
  if (claim.outcomeOnly && made.state.hasActed) return undefined;
  const message = "The answer says that this was done, but no call in the run did it. Make the call, or do not say so.";
  return { ...locus, code: "call_never_made", message };
}
