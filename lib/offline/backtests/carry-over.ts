// A check that cannot see what it saw live must not look as if it found nothing. Its recorded findings stand in.

import type { Gap } from "@/lib/offline/answers";
import type { Check, Finding, Objection } from "@/lib/rules/checks/check";
import { RULE_CHECK } from "@/lib/rules/finding-names";
import { CHECKS } from "@/lib/rules/judging/registry";
import { samePolicy } from "@/lib/rules/policy/draft";
import type { Policy } from "@/lib/rules/policy/schema";
import { ACTIONS } from "@/lib/rules/vocabulary";
import type { RecordedStep } from "./recorded-step";

/** The step being replayed, as the checks' stand-ins need it. */
export interface Moment {
  recorded: RecordedStep;
  /** The policy that judged it live. */
  before: Policy;
  /** The content of this step, or of an earlier one that checks would remember, is gone. */
  blind: boolean;
  /** The run drew on the budget of a parent that is not being replayed. */
  orphan: boolean;
}

function treatmentOf({ name, backtest = {} }: Check, { recorded, before, blind, orphan }: Moment, draft: Policy) {
  const { content, outside, sharedWithParent } = backtest;
  const own = recorded.findings.filter(({ check, code }) => check === name && code !== "check_failed");
  const isUnchanged = (settings: (policy: Policy) => unknown) => samePolicy(settings(before), settings(draft));
  if (content === "unread") {
    const mayBeTheParents = orphan && sharedWithParent && isUnchanged(sharedWithParent);
    return { runs: true, carried: mayBeTheParents ? own : [] };
  }
  if (blind) return { runs: false, carried: own };
  if (outside) {
    const asBefore = before.checks?.[name] !== "off" && isUnchanged(outside.settings);
    return asBefore ? { runs: false, carried: own } : { runs: true, carried: own.filter(outside.stands) };
  }
  if (recorded.gap !== "masked" || content === undefined) return { runs: true, carried: [] };
  // A new pattern may find more beside what is masked.
  return { runs: content === "findsMasked", carried: own };
}

/** Undoes what the policy of the time made of an objection, as far as the finding shows it. */
function objectionOf({ backtest }: Check, finding: Finding, before: Policy, draft: Policy): Objection {
  const { check, action, wouldHave, ...rest } = finding;
  const was = wouldHave ?? action;
  const chosen = before.checks?.[check];
  if (backtest?.reweigh && rest.code) return { ...rest, ...backtest.reweigh(rest.code, draft) };
  if (chosen === undefined) return { ...rest, action: was };
  return ACTIONS.indexOf(was) < ACTIONS.indexOf(chosen) ? { ...rest, atMost: was } : rest;
}

interface Listeners {
  /** Hears of each check whose findings stood in. */
  onCarry(check: string): void;
  onCannotTell(rule: string, unknown: Gap): void;
}

/** A rule that needs what the ledger has lost might have held live, so it counts as broken only if it was then. */
function ruleForReplay(check: Check, now: () => Moment, { onCannotTell }: Listeners): Check {
  return {
    ...check,
    judge: (facts, scan) =>
      (check.judge?.(facts, scan) ?? []).filter(({ code = "", explanation: { unknown } = {} }) => {
        // The bounds are the same as they were live.
        if (unknown === undefined || unknown === "beyondBound") return true;
        onCannotTell(code, unknown);
        return now().recorded.findings.some((finding) => finding.check === RULE_CHECK && finding.code === code);
      }),
  };
}

/** Every check, made to work on what the ledger kept. */
export function checksForReplay(now: () => Moment, listeners: Listeners): Check[] {
  return CHECKS.map((check): Check => {
    if (check.name === RULE_CHECK) return ruleForReplay(check, now, listeners);
    const isBlind = () => now().blind && check.backtest?.content !== "unread";
    return {
      ...check,
      exercises: undefined,
      scan: (...given) => (isBlind() ? undefined : check.scan?.(...given)),
      note: check.note && ((facts, scan) => (isBlind() ? undefined : check.note?.(facts, scan))),
      judgeAnswer: (answer) =>
        treatmentOf(check, now(), answer.policy).runs ? check.judgeAnswer?.(answer) : undefined,
      judge(facts, scan) {
        const { runs, carried } = treatmentOf(check, now(), facts.policy);
        if (carried.length > 0) listeners.onCarry(check.name);
        const standIns = carried.map((finding) => objectionOf(check, finding, now().before, facts.policy));
        return runs ? [...(check.judge?.(facts, scan) ?? []), ...standIns] : standIns;
      },
    };
  });
}
