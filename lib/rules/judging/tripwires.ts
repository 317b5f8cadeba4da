// When a tripwire trips. Live steps and backtests share this rule, and differ only in where they keep the counts.

import type { Finding } from "../checks/check";
import type { Policy } from "../policy/schema";
import type { Tripwire } from "../policy/tripwire-settings";
import { gravestAction } from "./judge";

/** What the checks made of a step. The answers of the kill switch, or of a run that was halted before, are no part of it. */
export interface Signs {
  findings: readonly Pick<Finding, "check" | "code" | "action" | "wouldHave">[];
  /** Its hold was rejected or expired, which denies a step without a finding. */
  refused?: boolean;
}

export const isRefusal = ({ outcome, findings }: { outcome: string; findings: readonly unknown[] }): boolean =>
  outcome === "deny" && findings.length === 0;

export interface ArmedTripwire extends Tripwire {
  /** Names its count, which so outlasts a change of `runs`, `withinMs` or `action`. */
  key: string;
  /** It only records its trips. */
  rehearses: boolean;
}

/** The entry at which a run last counted. A run's id is the position of its first step. */
export type Hit = { runId: number; seq: number; at: number };

export interface Count {
  /** Fewer than the tripwire's `runs`, oldest first. */
  hits: Hit[];
  /** Where it last tripped in rehearsal. A rehearsal goes on as if its halt had been released at once. */
  rehearsedSeq: number;
}

export const emptyCount = (): Count => ({ hits: [], rehearsedSeq: 0 });

const armed = new WeakMap<Policy, ArmedTripwire[]>();

export function armedTripwires(policy: Policy): readonly ArmedTripwire[] {
  const known = armed.get(policy) ?? arm(policy);
  armed.set(policy, known);
  return known;
}

function arm({ tripwires = [], mode }: Policy): ArmedTripwire[] {
  // Two layers of policy may use one name.
  const seen = new Map<string, number>();
  return tripwires.map((tripwire) => {
    const identity = JSON.stringify([
      tripwire.name,
      tripwire.check,
      tripwire.outcome,
      ...(tripwire.code ? [tripwire.code] : []),
    ]);
    seen.set(identity, (seen.get(identity) ?? 0) + 1);
    const rehearses = mode === "watch" || tripwire.action === "shadow";
    return { ...tripwire, key: `${identity}${seen.get(identity)}`, rehearses };
  });
}

/** A shadow finding changes nothing, so it touches none. A watched agent's findings count as what they would have done. */
export function tripwiresTouched(policy: Policy, { findings, refused }: Signs): ArmedTripwire[] {
  if (findings.length === 0 && !refused) return [];
  const acting = findings
    .map(({ check, code, action, wouldHave }) => ({ check, code, action: wouldHave ?? action }))
    .filter(({ action }) => action !== "shadow" && action !== "off");
  const stepOutcome = refused ? "deny" : gravestAction(acting);
  return armedTripwires(policy).filter(({ check, code, outcome }) =>
    check === undefined
      ? outcome === stepOutcome
      : acting.some(
          (finding) =>
            finding.check === check &&
            (code ?? finding.code) === finding.code &&
            (outcome ?? finding.action) === finding.action,
        ),
  );
}

/**
 * Adds a hit to the count, and returns the hits that trip the tripwire, if they do.
 * `releasedSeq` is where the agent's latest tripped halt was released. Runs that began before it never count again.
 */
export function countHit(tripwire: ArmedTripwire, count: Count, hit: Hit, releasedSeq: number): Hit[] | undefined {
  const since = Math.max(releasedSeq, tripwire.rehearses ? count.rehearsedSeq : 0);
  if (hit.runId <= since) return undefined;
  const stands = ({ runId, at }: Hit) => runId > since && runId !== hit.runId && hit.at - at <= tripwire.withinMs;
  const hits = [...count.hits.filter(stands), hit];
  const trips = hits.length >= tripwire.runs;
  count.hits = trips ? [] : hits;
  if (trips && tripwire.rehearses) count.rehearsedSeq = hit.seq;
  return trips ? hits : undefined;
}
