// With the model proxy and an SDK in one run, both tell of each reply and each call. A step's twin is the other side's
// step for the same thing. It is charged, approved and flagged once.
import { MINUTE_MS } from "@/lib/base/time";
import type { Cost } from "@/lib/rules/run/cost";
import { defineRecollection, type PastStep } from "@/lib/rules/run/history";
import type { StepHead } from "@/lib/rules/step-head";
import { allows } from "@/lib/rules/vocabulary";
import type { PendingStep } from "./participant";

/** Of one run: the latest steps that may still get a twin. */
const MAX_AWAITING_TWIN = 128;
/** Both sides tell of a reply as soon as it has ended. */
const MAX_REPLY_GAP_MS = 10 * MINUTE_MS;

export interface Telling {
  /** A digest of what a reply says or a decision asks. */
  gist: string | undefined;
  byProxy?: true;
}

/** Left on a step that may get a twin, or that is the twin `of` an earlier one. */
type TwinNote = Partial<Cost & Telling> & { estimated?: true; of?: string };
type Awaiting = TwinNote & Pick<PastStep, "id" | "seq" | "at" | "stage" | "outcome">;

const awaitingTwin = defineRecollection<Awaiting[]>("awaiting twin", {
  isBulky: true,
  start: () => [],
  add(awaiting, { id, seq, at, stage, outcome, decision, standsFor, notes }) {
    const note = notes.twin as TwinNote | undefined;
    const ended = standsFor ?? decision ?? note?.of ?? id;
    const place = awaiting.findIndex((other) => other.id === ended);
    if (place >= 0) awaiting.splice(place, 1);
    if (note?.gist === undefined || (stage === "decide" && !allows(outcome))) return;
    if (awaiting.push({ id, seq, at, stage, outcome, ...note }) > MAX_AWAITING_TWIN) awaiting.shift();
  },
});

export interface Twin extends Pick<PastStep, "id" | "seq"> {
  /** What the later step costs beyond it. */
  excess: Cost;
  /** The later step adds nothing to it, and needs no judging. */
  isSame: boolean;
}

type Told = Pick<PendingStep, "tx" | "step" | "history" | "cost"> & Partial<Pick<PendingStep, "stoppage">>;

const isEstimated = (step: StepHead): boolean => "usage" in step && step.usage?.estimated === true;

function addsTerms(step: StepHead): boolean {
  if (step.stage !== "decide") return "cites" in step || step.claims !== undefined || step.degraded !== undefined;
  return (step.draw ?? step.commitment ?? step.point ?? step.choice ?? step.estimate) !== undefined;
}

/** A reply that was cut is told differently by each side, and only estimated. */
function sameReply({ step, cost }: Told, gist: string, replies: Awaiting[]): Awaiting | undefined {
  const latest = replies.at(-1);
  return (
    replies.findLast((other) => other.gist === gist) ??
    replies.findLast(({ tokens }) => tokens === cost.tokens && tokens > 0) ??
    (cost.tokens > 0 && (latest?.estimated || isEstimated(step)) ? latest : undefined)
  );
}

export function twinOf(pending: Told, { gist, byProxy }: Telling): Twin | undefined {
  const { tx, step, history, cost, stoppage } = pending;
  // Under a halt no permit changes hands.
  if (gist === undefined || (stoppage && step.stage === "decide")) return undefined;
  const others = history.recall(awaitingTwin).filter((other) => other.byProxy !== byProxy);
  if (others.length === 0) return undefined;
  const isRecentReply = ({ stage, at }: Awaiting) => stage !== "decide" && at > tx.now - MAX_REPLY_GAP_MS;
  const found =
    step.stage === "decide"
      ? others.find((other) => other.stage === "decide" && other.gist === gist)
      : sameReply(pending, gist, others.filter(isRecentReply));
  if (!found) return undefined;
  // The provider's own count is better than any estimate.
  const isOutweighed = isEstimated(step) && !found.estimated;
  const beyond = (measure: keyof Cost) => (isOutweighed ? 0 : Math.max(0, cost[measure] - (found[measure] ?? 0)));
  const excess = { tokens: beyond("tokens"), microUsd: beyond("microUsd") };
  const isAlike = found.gist === gist && found.stage === step.stage && excess.tokens + excess.microUsd === 0;
  const isSame = isAlike && !byProxy && !stoppage && allows(found.outcome) && !addsTerms(step);
  return { id: found.id, seq: found.seq, excess, isSame };
}

/** Only the proxy's steps await a twin, and an SDK's report of a cut reply, which may come first. */
export function twinNoteOf({ step, cost }: PendingStep, { gist, byProxy }: Telling, twin?: Twin): TwinNote | undefined {
  if (twin) return { of: twin.id };
  if (gist === undefined || !(byProxy || isEstimated(step))) return undefined;
  return { gist, byProxy, estimated: isEstimated(step) || undefined, ...cost };
}
