import { defineCheck, type Objection } from "../check";
import { CYCLE_CEILING } from "../policy/schema";

export const cycleLimit = defineCheck({
  name: "cycle-limit",
  summary: "A run makes no more decisions than the policy's maxCycles.",
  stages: ["decide"],
  action: "halt",
  reason: "cycle_limit",
  weakest: "halt",
  judge({ step, run, policy }) {
    // A held decision was counted when it first came.
    if (run.history.step(step.id)) return [];
    const reached = (limit: number): Objection => ({
      message: `The run has used all ${limit + run.extraCycles} of its cycles. A person can reopen it with extra cycles, or raise maxCycles.`,
    });
    const used = run.cycles - run.extraCycles;
    if (policy.mode === "watch" && used >= CYCLE_CEILING) return [{ ...reached(CYCLE_CEILING), evenWhenWatched: true }];
    return used < policy.maxCycles ? [] : [reached(policy.maxCycles)];
  },
});
