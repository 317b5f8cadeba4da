import { namedTool, usedBy } from "@/lib/rules/judging/usage";
import { toolPolicy } from "@/lib/rules/policy/tools";
import { addToToday, usedToday } from "./daily-usage";
import type { Participant, Participation } from "./participant";
import { addPermit, recentPermitsOf } from "./recent-permits";

/** Counts are read and changed under the ledger's lock, so no race gets a permit past a limit. */
export const meterUsage: Participant = (step, { name, policy }) => {
  const tool = namedTool(step);
  const isRated = tool !== undefined && (policy.ratePerMinute ?? toolPolicy(policy, tool)?.ratePerMinute) !== undefined;
  const isBudgeted = policy.dailyBudget !== undefined;

  const recorded: Participation["recorded"] = ({ tx, history }, { leaf, charge }) => {
    addToToday(tx, name, usedBy(step, charge, history, tx.now));
    if (isRated && charge.toolCalls > 0) return addPermit(tx, { agent: name, seq: leaf.seq, at: leaf.at, tool });
  };
  if (!isRated && !isBudgeted) return { recorded };
  return {
    recorded,
    circumstances: async ({ tx }) => ({
      recentPermits: isRated ? (await recentPermitsOf(tx, name)).window.count(tool, tx.now) : undefined,
      usedToday: isBudgeted ? await usedToday(tx, name) : undefined,
    }),
  };
};
