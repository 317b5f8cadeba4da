// The one way by which work outside the lock joins a step that has been prepared.
import { isDeepStrictEqual } from "node:util";
import type { Core } from "@/lib/features/core";
import { agentNamed, type RegisteredAgent, rosterView } from "@/lib/features/fleet/agents/roster";
import type { AgentCaller } from "@/lib/features/fleet/people/caller";
import { type Errand, isErrand } from "@/lib/features/runs/errand";
import { isFarBehind, writeWithHistory } from "@/lib/features/runs/run-history";
import type { Tx } from "@/lib/ledger/transaction";
import type { Circumstances } from "@/lib/rules/checks/check";
import { Asking } from "./ask-rules";
import { readEarlierRun } from "./earlier-run";
import { RuleJudging } from "./judge-rules";
import type { PreparedStep } from "./prepare-step";
import { prepareAgain } from "./run-order";
import type { SentStep } from "./sent-step";

/**
 * Is asked under the lock each time that its step comes there, and changes nothing in the store. It gives what it has
 * found for the checks, or an errand, after which the step is prepared again.
 */
type Prerequisite = (tx: Tx, prepared: PreparedStep) => Promise<Circumstances | Errand | undefined>;

const versionsOf = ({ policyVersions, tagPolicies }: RegisteredAgent) => [policyVersions, tagPolicies];

/** All that one step needs, in order. Rules in CEL come last, since any call that passes meanwhile outdates them. */
export function prerequisitesOf(core: Core, caller: AgentCaller, sent: SentStep) {
  const { head } = sent;

  const historyAtHand: Prerequisite = async (tx) =>
    (await isFarBehind(tx, caller.name, head.run))
      ? () => writeWithHistory(core, caller.name, head.run, () => {})
      : undefined;

  const stillAsPrepared: Prerequisite = async (tx, { agent, assumed }) => {
    const now = agentNamed(await tx.view(rosterView), agent.name);
    if (now !== agent && !isDeepStrictEqual(versionsOf(now), versionsOf(agent))) return prepareAgain;
    return assumed && assumed.tool !== (await readEarlierRun(tx, agent, head)).tool ? prepareAgain : undefined;
  };

  const all: Prerequisite[] = [
    historyAtHand,
    stillAsPrepared,
    new Asking(core, caller, sent).answers,
    new RuleJudging(head, caller).verdict,
  ];
  return async (tx: Tx, prepared: PreparedStep): Promise<Circumstances | Errand> => {
    const found: Circumstances = {};
    for (const prerequisite of all) {
      const given = await prerequisite(tx, prepared);
      if (isErrand(given)) return given;
      Object.assign(found, given);
    }
    return found;
  };
}
