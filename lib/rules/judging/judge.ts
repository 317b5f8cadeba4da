// The one place where checks run, for live steps, adapters, audits and backtests alike.

import { Buffer } from "node:buffer";
import { type JsonObject, textOf } from "@/lib/base/json";
import type { Explanation } from "../answers";
import type { Case, Check, Finding, Objection, RunSoFar } from "../checks/check";
import { type GuardReading, readGuard } from "../inversion/reading";
import type { Policy } from "../policy/schema";
import type { PastStep } from "../run/history";
import { toolOf } from "../run/run-progress";
import type { Step } from "../step";
import type { StepText } from "../text/step-text";
import { ACTIONS, type Action, type Outcome, PRECEDENCE, type Reason, type Stage } from "../vocabulary";
import { exceptionCovers, narrowestException } from "./exceptions";
import { CHECKS } from "./registry";

const MAX_FINDINGS_PER_CHECK = 20;

const STAGE_REASONS: Record<Stage, Reason> = {
  observe: "bad_observation",
  orient: "bad_orientation",
  decide: "decision_rejected",
  act: "bad_result",
  respond: "bad_orientation",
};

export interface Verdict {
  outcome: Outcome;
  reason?: Reason;
  message: string;
  findings: Finding[];
}

export interface Judgement extends Verdict {
  guard?: GuardReading;
  notes: PastStep["notes"];
  /** The checks that the step put to the test, among those that say when it does. */
  exercised?: string[];
}

type Remark = { answer?: Objection[]; failure?: string };

/** Plain data, which can cross between threads. */
export interface Scans {
  /** Of what the step gives the agent to read. */
  bytesRead: number;
  /** At each check's place in the list that scanned. */
  byCheck: unknown[];
  /** Few checks have one: what it made of a response, or the class of the error that it threw. */
  remarks: Map<number, Remark> | undefined;
}

/** What scanning needs of the step's run. */
export interface KnownOfRun {
  /** For a response. */
  soFar?: RunSoFar;
  /** For an act that names only its decision. */
  tool?: string;
}

const NO_REMARK: Remark = {};

const gravity = (action: Action): number => ACTIONS.indexOf(action);

function chosenAction(check: Check, policy: Policy): Action | undefined {
  const chosen = policy.checks?.[check.name];
  return chosen && check.weakest && gravity(chosen) < gravity(check.weakest) ? undefined : chosen;
}

/** One that is off still takes its notes. */
const takesPart = (check: Check, { stage }: { stage: Stage }, policy: Policy): boolean =>
  check.stages.includes(stage) && (check.note !== undefined || chosenAction(check, policy) !== "off");

/** Only the error's class is kept: its message could quote the content that tripped it. */
const classOf = (error: unknown): string => (error instanceof Error ? error.name : "unknown error");

/** The part of the work that reads text, and so comes before the lock. */
export function scanStep(step: Step, policy: Policy, text: StepText, run: KnownOfRun = {}, checks = CHECKS): Scans {
  const answered = step.stage === "respond" && run.soFar && { step, text, policy, ...run.soFar };
  let remarks: Scans["remarks"];
  const byCheck = checks.map((check, place) => {
    if (!takesPart(check, step, policy)) return undefined;
    try {
      const scan = check.scan?.(step, policy, text, run.tool);
      const answer = answered && chosenAction(check, policy) !== "off" && check.judgeAnswer?.(answered);
      if (answer) remarks = (remarks ?? new Map()).set(place, { answer });
      return scan;
    } catch (error) {
      remarks = (remarks ?? new Map()).set(place, { failure: classOf(error) });
      return undefined;
    }
  });
  const read = text.of(step.stage === "observe" ? "content" : "output");
  return { byCheck, remarks, bytesRead: Buffer.byteLength(textOf(read?.value)) };
}

/** A check that no policy can weaken has no exceptions either. */
function isExcepted(check: Check, { step, policy, run, quote }: Case, finding: Finding): boolean {
  const exceptions = policy.exceptions?.filter((exception) => exception.check === check.name);
  if (!exceptions?.length || check.weakest || finding.action === "off") return false;
  const narrowest = narrowestException(step as JsonObject, finding, toolOf(step, run.history), quote(finding));
  return exceptions.some((exception) => exceptionCovers(exception, narrowest));
}

const OR_WAIT = " Or wait for the review: an approval lets this one step through.";

function findingOf(check: Check, facts: Case, objection: Objection): Finding {
  const { step, policy } = facts;
  const { action: preferred = check.action, atMost = "halt", evenWhenWatched, reason, ...rest } = objection;
  const chosen = chosenAction(check, policy) ?? preferred;
  const isLowered =
    policy.raisedChecks?.includes(check.name) && PRECEDENCE.indexOf(chosen) < PRECEDENCE.indexOf(preferred);
  const wanted = isLowered ? preferred : chosen;
  const action = gravity(wanted) > gravity(atMost) ? atMost : wanted;
  const finding = { check: check.name, action, reason: reason ?? check.reason ?? STAGE_REASONS[step.stage], ...rest };
  // Such a check's own advice is for a step that it has refused.
  if (action === "hold" && check.outlastsApproval && preferred !== "hold") finding.message += OR_WAIT;
  // It stays on record, so that an exception which has grown too wide can be seen.
  if (isExcepted(check, facts, finding)) return { ...finding, action: "shadow" };
  return evenWhenWatched ? finding : inMode(policy, finding);
}

const failureOf = (check: Check, errorClass: string): Finding => ({
  check: check.name,
  action: "deny",
  reason: "check_failed",
  code: "check_failed",
  message: `The ${check.name} check failed (${errorClass}), so this step could not be judged. Send a different step, or turn the check off.`,
});

/** In `watch` mode a finding records what it would have done, and does nothing. */
const inMode = ({ mode }: Policy, finding: Finding): Finding =>
  mode === "watch" && gravity(finding.action) > gravity("shadow")
    ? { ...finding, action: "shadow", wouldHave: finding.action }
    : finding;

export interface Judging {
  /** Runs some of the checks, and not all. */
  only?: (check: Check) => boolean;
  /** A person has accepted the step as it is, so only limits that can change meanwhile still object. */
  approved?: boolean;
  /** The findings that they accepted. A replay leaves it out, and supposes that they accepted every hold. */
  shown?: readonly Finding[];
  /** The step is known from a trace, so nothing can be stopped. */
  afterTheFact?: boolean;
}

/** For a step whose content was never captured. */
export const readsNoContent = ({ backtest }: Check): boolean => backtest?.content === "unread";

const atMostFlag = (finding: Finding): Finding =>
  gravity(finding.action) > gravity("flag") ? { ...finding, action: "flag", wouldHave: finding.action } : finding;

/**
 * A limit is the same one though its figures have moved. The words tell a run's budget from its parent's.
 */
const limitOf = ({ check, code, peer, message, explanation }: Finding): string =>
  JSON.stringify([check, code, peer, message.replace(/[\d.]+/g, "0"), explanation && groundsOf(explanation)]);

/** A rule's breach is a new one if it rests on calls or values that the approver was not shown, the time apart. */
const groundsOf = ({ calls, values, asOf }: Explanation) => [
  asOf,
  calls.map(({ seq }) => seq),
  values.flatMap(({ name, value }) => (/\bnow\b/.test(name) ? [] : value)),
];

const isAccepted = (finding: Finding, { approved = false, shown }: Judging): boolean =>
  approved && finding.action === "hold" && (shown?.some((seen) => limitOf(seen) === limitOf(finding)) ?? true);

export function judgeStep(
  given: Omit<Case, "guard" | "bytesRead">,
  scans: Scans,
  judging: Judging = {},
  checks = CHECKS,
): Judgement {
  const { policy } = given;
  const sized = { bytesRead: scans.bytesRead, ...given };
  const guard = readGuard(sized, given.circumstances, given.run.history);
  const facts: Case = { guard, ...sized };
  const findings: Finding[] = [];
  const notes: Judgement["notes"] = {};
  const exercised: string[] = [];
  for (const [place, check] of checks.entries()) {
    if (!takesPart(check, given.step, policy) || (judging.only && !judging.only(check))) continue;
    const scan = scans.byCheck[place];
    const { answer, failure } = scans.remarks?.get(place) ?? NO_REMARK;
    const waived = judging.approved && !check.outlastsApproval;
    const silent = waived || chosenAction(check, policy) === "off";
    let found: Finding[];
    try {
      if (failure) throw Object.assign(new Error(), { name: failure });
      const note = check.note?.(facts, scan);
      if (note !== undefined) notes[check.name] = note;
      if (silent) continue;
      const judged = check.judge?.(facts, scan) ?? [];
      const objections = answer ? answer.concat(judged) : judged;
      if (answer || (check.exercises && (objections.length > 0 || check.exercises(facts, scan))))
        exercised.push(check.name);
      if (objections.length === 0) continue;
      found = objections.map((objection) => findingOf(check, facts, objection));
    } catch (error) {
      found = silent ? [] : [inMode(policy, failureOf(check, classOf(error)))];
    }
    const standing = found.filter((finding) => finding.action !== "off" && !isAccepted(finding, judging));
    findings.push(...gravestFirst(standing).slice(0, check.maxFindings ?? MAX_FINDINGS_PER_CHECK));
  }
  const standing = judging.afterTheFact ? gravestFirst(findings).map(atMostFlag) : findings;
  const { outcome, reason, message, findings: sorted } = verdictOf(standing);
  return { outcome, reason, message, findings: sorted, guard, notes, exercised };
}

const gravestFirst = <Found extends { action: Action }>(findings: Found[]): Found[] =>
  findings.toSorted((a, b) => PRECEDENCE.indexOf(b.action) - PRECEDENCE.indexOf(a.action));

export const gravestAction = (findings: { action: Action }[]): Action | undefined => gravestFirst(findings)[0]?.action;

export function verdictOf(unsorted: Finding[]): Verdict {
  const findings = unsorted.length > 1 ? gravestFirst(unsorted) : unsorted;
  const [first] = findings;
  if (!first || first.action === "shadow" || first.action === "off")
    return { outcome: "proceed", message: "Proceed.", findings };
  return { outcome: first.action, reason: first.reason, message: first.message, findings };
}
