// A check that cannot see what it saw live must not look as if it found nothing. Its recorded findings stand in.
import type { Check, Finding, Objection } from "@/lib/rules/check";
import { piiObjection } from "@/lib/rules/checks/pii";
import { CHECKS } from "@/lib/rules/checks/registry";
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

const NEED_NO_CONTENT = new Set([
  ...["cycle-limit", "allow-list", "approval", "failure-streak"],
  ...["budget", "daily-budget", "rate-limit"],
]);
/** What they found is the very text that is masked, though a new pattern may find more beside it. */
const FIND_WHAT_IS_MASKED = new Set(["secret", "pii"]);
/** A mask fails a schema that the value met, and makes two calls look alike. */
const MISLED_BY_MASKS = new Set(["schema", "output-schema", "loop"]);

interface Outside {
  /** The settings that the check reads. While they stay the same, so does what it finds. */
  settings(policy: Policy): unknown;
  /** Whether a finding rests on what only the live server knew. */
  stands(finding: Finding): boolean;
}

const toolSettings = ({ tools = {}, inheritedTools = {} }: Policy, ...fields: ("approval" | "collective" | "peer")[]) =>
  [tools, inheritedTools].map((list) =>
    Object.entries(list).flatMap(([name, tool]) =>
      fields.flatMap((field) => (tool[field] ? [[name, tool[field]]] : [])),
    ),
  );

const BALLOTS: Outside = { settings: (policy) => toolSettings(policy, "approval", "collective"), stands: () => false };

/** Checks that rest on more than the run: other agents' moves, and votes. */
const OUTSIDE: Record<string, Outside | undefined> = {
  inversion: {
    settings: (policy) => [
      policy.maxPeerInfluence,
      policy.teammates,
      policy.peerChannels,
      toolSettings(policy, "peer"),
    ],
    stands: ({ code }) => !code?.startsWith("influence_"),
  },
  "C-1": BALLOTS,
  "C-2": BALLOTS,
  "C-4": BALLOTS,
};

function treatmentOf({ name }: Check, { recorded, before, blind, orphan }: Moment, draft: Policy) {
  const { findings, gap } = recorded;
  const own = findings.filter(({ check, code }) => check === name && code !== "check_failed");
  if (NEED_NO_CONTENT.has(name)) {
    const mayBeTheParents = orphan && name === "budget" && samePolicy(before.budget, draft.budget);
    return { runs: true, carried: mayBeTheParents ? own : [] };
  }
  if (blind) return { runs: false, carried: own };
  const outside = OUTSIDE[name];
  if (outside) {
    const asBefore = before.checks?.[name] !== "off" && samePolicy(outside.settings(before), outside.settings(draft));
    return asBefore ? { runs: false, carried: own } : { runs: true, carried: own.filter(outside.stands) };
  }
  if (gap !== "masked") return { runs: true, carried: [] };
  const misled = MISLED_BY_MASKS.has(name);
  return { runs: !misled, carried: misled || FIND_WHAT_IS_MASKED.has(name) ? own : [] };
}

/** Undoes what the policy of the time made of an objection, as far as the finding shows it. */
function objectionOf({ check, action, wouldHave, ...rest }: Finding, before: Policy, draft: Policy): Objection {
  const was = wouldHave ?? action;
  const chosen = before.checks?.[check];
  if (check === "pii" && rest.code) return { ...rest, ...piiObjection(rest.code, draft) };
  if (chosen === undefined) return { ...rest, action: was };
  return ACTIONS.indexOf(was) < ACTIONS.indexOf(chosen) ? { ...rest, atMost: was } : rest;
}

/** Every check, made to work on what the ledger kept. `onCarry` hears of each one whose findings stood in. */
export function checksForReplay(now: () => Moment, onCarry: (check: string) => void): Check[] {
  return CHECKS.map((check): Check => {
    const isBlind = () => now().blind && !NEED_NO_CONTENT.has(check.name);
    return {
      ...check,
      exercises: undefined,
      scan: (step, policy) => (isBlind() ? undefined : check.scan?.(step, policy)),
      note: check.note && ((facts, scan) => (isBlind() ? undefined : check.note?.(facts, scan))),
      judge(facts, scan) {
        const { runs, carried } = treatmentOf(check, now(), facts.policy);
        if (carried.length > 0) onCarry(check.name);
        const standIns = carried.map((finding) => objectionOf(finding, now().before, facts.policy));
        return runs ? [...check.judge(facts, scan), ...standIns] : standIns;
      },
    };
  });
}
