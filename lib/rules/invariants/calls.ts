// How the run's tool calls went, for the invariants that compare an answer with them.

import { type Json, textOf } from "@/lib/base/json";
import { errorIn } from "../checks/tool-result";
import type { Policy } from "../policy/schema";
import { toolPolicy } from "../policy/tools";
import { defineRecollection, type PastStep, type RunHistory } from "../run/history";
import { digestOfKey, hasPosition, noPositions, type Positions, packPositions, setPosition } from "../run/positions";
import type { StepAt } from "../step";
import { allows } from "../vocabulary";
import { BY_PARTICIPLE, type Deed, type Effect, effectOfName } from "./deeds";
import { noteOf } from "./define";
import { readsAsEmpty } from "./results";
import { digest, matchesOf } from "./text";

const MAX_TARGET_LENGTH = 200;

/** E-2 leaves it on each decide and act. */
export type CallNote = {
  /** Of the inner tool, when this one only dispatches. */
  effect?: Effect;
  /** The digest of the id or path that the call is about. */
  target?: string;
  /** The act says `ok`, but its result shows what `hidden-error` looks for, so it backs no claim. */
  failed?: true;
  empty?: true;
  /** Deeds that the result speaks of as done, such as an order whose status is "cancelled". */
  reports?: Deed[];
  /** It brings the words of another agent, which may have done what this run asked of it. */
  fromAgent?: true;
};

const REPORTED_DEED =
  /(?:refund|cancell?|book|schedul|charg|return|exchang|delet|clos|suspend|updat|deploy|transferr)ed\b|\b(?:paid|sent)\b/gi;
const TARGET_KEY = /(?:^|_)id$|Id$|path$|^order$/;

export const targetDigest = (word: string): string => digest(word.replace(/^\W+/, "").toLowerCase());

function noteArguments(args: Json | undefined): CallNote | undefined {
  if (typeof args !== "object" || args === null || Array.isArray(args)) return undefined;
  const inner = args.tool_name ?? args.toolName ?? args.tool;
  if (typeof inner === "string") return { effect: effectOfName(inner.slice(0, MAX_TARGET_LENGTH)) };
  const key = Object.keys(args).find((name) => TARGET_KEY.test(name));
  return key === undefined ? undefined : { target: targetDigest(textOf(args[key]).slice(0, MAX_TARGET_LENGTH)) };
}

export function deedsReportedIn(value: Json | undefined): Deed[] | undefined {
  const deeds = matchesOf(REPORTED_DEED, textOf(value)).flatMap(
    ([word]) => BY_PARTICIPLE.get(word.toLowerCase()) ?? [],
  );
  return deeds.length > 0 ? [...new Set(deeds)] : undefined;
}

export function noteCall(step: StepAt<"decide" | "act">): CallNote | undefined {
  if (step.stage === "decide" || !step.ok) return noteArguments(step.args);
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
  const { effect, target, failed, empty }: CallNote = Object.assign(
    {},
    noteOf<CallNote>(decision, "E-2"),
    noteOf<CallNote>(step, "E-2"),
  );
  const record = recordFor(state, step.tool ?? "", effect);
  if (record.waiting?.step === id) record.waiting = undefined;
  state.hasActed = true;
  if (step.ok && !failed) {
    record.succeededAt = step.seq;
    if (decision) setPosition(state.successes, callKey(decision), step.seq);
    if (target) setPosition(record.targets, digestOfKey(target), step.seq);
  } else record.miss = { step: id, seq: step.seq, how: "failed", target };
  state.informed ||= step.ok === true && !failed && !empty;
  state.fruitless = state.informed ? undefined : { step: step.id, record };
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
    for (const deed of noteOf<CallNote>(step, "E-2")?.reports ?? []) state.reported.add(deed);
    if (step.stage === "respond" && allows(step.outcome))
      Object.assign(state, { answeredAt: step.seq, informed: false, fruitless: undefined });
    else if (step.stage === "decide") addDecision(state, step, history);
    else if (step.stage === "act") addAct(state, step, history);
    if (state.hasActed && noteOf<CallNote>(step, "E-2")?.fromAgent) state.hasDelegated = true;
  },
  pack({ successes, tools }) {
    packPositions(successes);
    for (const { targets } of tools.values()) packPositions(targets);
  },
});

export const isRead = ({ tool, effect }: ToolRecord, policy: Policy): boolean =>
  toolPolicy(policy, tool)?.readOnly ?? effect === "read";
