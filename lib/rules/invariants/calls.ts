// How the run's tool calls went, for the invariants that compare an answer with them.

import { type Json, type JsonObject, textOf } from "@/lib/base/json";
import { errorIn } from "../checks/tool-result";
import type { Policy } from "../policy/schema";
import { toolPolicy } from "../policy/tools";
import { defineRecollection, type PastStep, type RunHistory } from "../run/history";
import { digestOfKey, hasPosition, noPositions, type Positions, packPositions, setPosition } from "../run/positions";
import type { StepAt } from "../step";
import { allows } from "../vocabulary";
import { BY_PARTICIPLE, canDo, type Deed, type Effect, effectOfName, onlyThinks, RUNS_ANYTHING } from "./deeds";
import { noteOf } from "./define";
import type { Wish } from "./requests";
import { readsAsEmpty } from "./results";
import { digest, matchesOf } from "./text";

const MAX_TARGET_LENGTH = 200;
const MAX_TARGETS = 4;

/** E-2 leaves it on the steps that bear on what was done. */
export type CallNote = {
  /** Of the inner tool, when this one only dispatches. */
  effect?: Effect;
  /** The digest of the id or path that the call is about. */
  target?: string;
  /** Those of the other ids that it names. */
  otherTargets?: string[];
  /** The act says `ok`, but its result shows what `hidden-error` looks for, so it backs no claim. */
  failed?: true;
  empty?: true;
  /** Deeds that the result speaks of as done, such as an order whose status is "cancelled". */
  reports?: Deed[];
  /** It brings the words of another agent, which may have done what this run asked of it. */
  fromAgent?: true;
  /** The answer asks whether to go ahead. */
  offers?: true;
  /** What the message that was observed wants. */
  wish?: Wish;
};

const REPORTED_DEED =
  /(?:refund|cancell?|book|schedul|charg|return|exchang|delet|clos|suspend|updat|deploy|transferr)ed\b|\b(?:paid|sent)\b/gi;
const WRITING_QUERY =
  /\b(?:insert|update|delete|drop|create|alter|merge|mutation)\b[^\n]{0,200}(?:[({=;]|\b(?:into|from|table)\b)/i;
const TARGET_KEY = /(?:^|_)id$|Id$|path$|^order$/;

export const targetDigest = (word: string): string => digest(word.replace(/^\W+/, "").toLowerCase());

/** Whatever its name, a tool that is only asked a question looks something up. A database may be told to write. */
function isOnlyAsked(tool: string, args: JsonObject): boolean {
  const [key = "", ...others] = Object.keys(args);
  if (others.length > 0 || !/^(?:query|q|question)$/.test(key) || effectOfName(tool) !== "any") return false;
  return !RUNS_ANYTHING.test(tool) && !WRITING_QUERY.test(textOf(args[key]));
}

function noteArguments({ tool = "", args }: StepAt<"decide" | "act">): CallNote | undefined {
  if (typeof args !== "object" || args === null || Array.isArray(args)) return undefined;
  const inner = args.tool_name ?? args.toolName ?? args.tool;
  if (typeof inner === "string") return { effect: effectOfName(inner.slice(0, MAX_TARGET_LENGTH)) };
  if (isOnlyAsked(tool, args)) return { effect: "read" };
  const [target, ...others] = Object.keys(args)
    .filter((name) => TARGET_KEY.test(name))
    .slice(0, MAX_TARGETS)
    .map((name) => targetDigest(textOf(args[name]).slice(0, MAX_TARGET_LENGTH)));
  if (target === undefined) return undefined;
  return others.length > 0 ? { target, otherTargets: others } : { target };
}

export function deedsReportedIn(value: Json | undefined): Deed[] | undefined {
  const deeds = matchesOf(REPORTED_DEED, textOf(value)).flatMap(
    ([word]) => BY_PARTICIPLE.get(word.toLowerCase()) ?? [],
  );
  return deeds.length > 0 ? [...new Set(deeds)] : undefined;
}

export function noteCall(step: StepAt<"decide" | "act">): CallNote | undefined {
  if (step.stage === "decide" || !step.ok) return noteArguments(step);
  const failed = step.error?.message || errorIn(step.output) ? true : undefined;
  if (readsAsEmpty(step.output)) return { empty: true, failed };
  if (failed) return { failed };
  const reports = deedsReportedIn(step.output);
  return reports && { reports };
}

export interface Miss {
  step: string;
  seq: number;
  how: "failed" | "was denied" | "is still held" | "has not reported back";
  target?: string;
}

export interface ToolRecord {
  tool: string;
  effect: Effect;
  /** The position of its latest success, or 0. */
  succeededAt: number;
  /** The targets of its successes. */
  targets: Positions;
  latestTarget?: string;
  /** Its latest call that did not succeed. */
  miss?: Miss;
  /** Its latest call, while that is permitted or held and has no act. */
  waiting?: Miss;
}

export interface Calls {
  tools: Map<string, ToolRecord>;
  hasActed: boolean;
  /** By `callKey`, the position of the latest success. */
  successes: Positions;
  reported: Set<Deed>;
  answeredAt: number;
  /** The latest act, when it brought nothing back and no other since the last answer did. */
  fruitless?: { step: string; record: ToolRecord };
  /** Some act since the last answer brought something back. */
  informed: boolean;
  /** The run made a call and then heard from another agent, so deeds may have been done in that agent's run. */
  hasDelegated?: true;
  /** The latest answer asked whether to go ahead. */
  hasOffered?: boolean;
  /** Since that answer, the agent has been asked to act, or has had a yes to its offer. */
  told?: Wish;
  /** The run began with a yes, perhaps to an offer in the turn before. */
  opensWithYes?: true;
}

/** The same for two decisions with one tool and equal arguments. */
export const callKey = (decision: PastStep): number =>
  digestOfKey(`${noteOf<string>(decision, "O-1")} ${decision.tool}`);

export const succeededOn = ({ targets }: ToolRecord, target: string): boolean =>
  hasPosition(targets, digestOfKey(target));

/** As it was first sent, if that was no later than `upTo`. */
export const decisionIn = (history: RunHistory, id: string, upTo = Number.POSITIVE_INFINITY): PastStep | undefined =>
  history.sendings(id).find(({ stage, seq }) => stage === "decide" && seq <= upTo);

function recordFor({ tools }: Calls, tool: string, inner: Effect | undefined): ToolRecord {
  const key = `${inner ?? ""} ${tool}`;
  const record = tools.get(key) ?? {
    tool,
    effect: inner ?? effectOfName(tool),
    succeededAt: 0,
    targets: noPositions(),
  };
  tools.set(key, record);
  return record;
}

function addDecision(state: Calls, step: PastStep, history: RunHistory): void {
  const { effect, target } = noteOf<CallNote>(decisionIn(history, step.id), "E-2") ?? {};
  const record = recordFor(state, step.tool ?? "", effect);
  const call = (how: Miss["how"]): Miss => ({ step: step.id, seq: step.seq, how, target });
  record.waiting = undefined;
  if (allows(step.outcome)) record.waiting = call("has not reported back");
  else if (step.outcome === "hold") record.waiting = call("is still held");
  else record.miss = call("was denied");
}

function addAct(state: Calls, step: PastStep, history: RunHistory): void {
  const id = step.decision ?? step.id;
  const decision = decisionIn(history, id, step.seq);
  const {
    effect,
    target,
    otherTargets = [],
    failed,
    empty,
    reports = [],
  }: CallNote = Object.assign({}, noteOf<CallNote>(decision, "E-2"), noteOf<CallNote>(step, "E-2"));
  const record = recordFor(state, step.tool ?? "", effect);
  if (record.waiting?.step === id) record.waiting = undefined;
  state.hasActed = true;
  if (step.ok && !failed) {
    record.succeededAt = step.seq;
    if (decision) setPosition(state.successes, callKey(decision), step.seq);
    record.latestTarget = target;
    for (const each of target ? [target, ...otherTargets] : [])
      setPosition(record.targets, digestOfKey(each), step.seq);
  } else record.miss = { step: id, seq: step.seq, how: "failed", target };
  // A write that reports its own deed says nothing of any other record.
  for (const deed of reports) if (record.effect === "any" || !canDo(record.effect, deed)) state.reported.add(deed);
  if (onlyThinks(record.tool)) return;
  state.informed ||= step.ok === true && !failed && !empty;
  state.fruitless = state.informed ? undefined : { step: step.id, record };
}

function addObservation(state: Calls, { reports = [], wish }: CallNote): void {
  for (const deed of reports) state.reported.add(deed);
  if (wish && (wish !== "yes" || state.hasOffered)) state.told = wish;
  if (wish === "yes" && state.answeredAt === 0) state.opensWithYes = true;
}

export const calls = defineRecollection<Calls>("calls", {
  start: () => ({
    tools: new Map(),
    hasActed: false,
    successes: noPositions(),
    reported: new Set(),
    answeredAt: 0,
    informed: false,
  }),
  add(state, step, history) {
    const note = noteOf<CallNote>(step, "E-2") ?? {};
    if (step.stage === "respond" && allows(step.outcome)) {
      const afresh = { informed: false, fruitless: undefined, told: undefined };
      Object.assign(state, afresh, { answeredAt: step.seq, hasOffered: note.offers });
    } else if (step.stage === "observe") addObservation(state, note);
    else if (step.stage === "decide") addDecision(state, step, history);
    else if (step.stage === "act") addAct(state, step, history);
    if (state.hasActed && note.fromAgent) state.hasDelegated = true;
  },
  pack({ successes, tools }) {
    packPositions(successes);
    for (const { targets } of tools.values()) packPositions(targets);
  },
});

export const isRead = ({ tool, effect }: ToolRecord, policy: Policy): boolean =>
  toolPolicy(policy, tool)?.readOnly ?? effect === "read";
