import { CYCLE_CEILING } from "../policy/schema";
import { defineCheck, type Objection } from "./check";

const MAX_TURNS = 1000;

export const cycleLimit = defineCheck({
  name: "cycle-limit",
  summary: "A run makes no more decisions than the policy's maxCycles, and a conversation ends at 1,000 turns.",
  stages: ["observe", "decide", "act"],
  action: "halt",
  reason: "cycle_limit",
  weakest: "halt",
  backtest: { content: "unread" },
  judge({ step, run, policy }) {
    if ((run.turnsBefore ?? 0) >= MAX_TURNS)
      return [{ code: "turns", message: `The conversation has had all ${MAX_TURNS} of its turns. Start a new one.` }];
    // A held decision was counted when it first came.
    if (step.stage !== "decide" || run.history.step(step.id)) return [];
    const reached = (limit: number): Objection => ({
      message: `The run has used all ${limit + run.extraCycles} of its cycles. A person can reopen it with extra cycles, or raise maxCycles.`,
    });
    const used = run.cycles - run.extraCycles;
    if (policy.mode === "watch" && used >= CYCLE_CEILING) return [{ ...reached(CYCLE_CEILING), evenWhenWatched: true }];
    return used < policy.maxCycles ? [] : [reached(policy.maxCycles)];
  },
});
