import { toolPolicy } from "@/lib/rules/policy/tools";
import { usedBy } from "@/lib/rules/usage";
import { allows } from "@/lib/rules/vocabulary";
import type { Participant, Participation } from "@/lib/runs/participant";
import { addToToday, usedToday } from "./daily-usage";
import { addPermit, recentPermitsOf } from "./recent-permits";

/** Counts are read and changed under the ledger's lock, so no race gets a permit past a limit. */
export const meterUsage: Participant = (step, { name, policy }) => {
  const isRated =
    step.stage === "decide" && (policy.ratePerMinute ?? toolPolicy(policy, step.tool)?.ratePerMinute) !== undefined;
  const isBudgeted = policy.dailyBudget !== undefined;

  const recorded: Participation["recorded"] = ({ tx, history }, { leaf, charge }) => {
    addToToday(tx, name, usedBy(step, charge, history, tx.now));
    if (isRated && allows(leaf.outcome))
      return addPermit(tx, { agent: name, seq: leaf.seq, at: leaf.at, tool: step.tool });
  };
  if (!isRated && !isBudgeted) return { recorded };
  return {
    recorded,
    circumstances: async ({ tx }) => ({
      recentPermits: isRated ? (await recentPermitsOf(tx, name)).window.count(step.tool, tx.now) : undefined,
      usedToday: isBudgeted ? await usedToday(tx, name) : undefined,
    }),
  };
};
