import { DEFAULT_FAILURE_STREAK, MAX_LOOP_WINDOW } from "../policy/stage-settings";
import { defineRecollection } from "../run/history";
import { defineCheck } from "./check";

/** The positions of the acts that have failed since the last that did not. */
const failures = defineRecollection<number[]>("failure streak", {
  start: () => [],
  add(streak, { stage, ok, seq }) {
    if (stage !== "act") return;
    if (ok) streak.length = 0;
    else if (streak.push(seq) > MAX_LOOP_WINDOW) streak.shift();
  },
});

export const failureStreak = defineCheck({
  name: "failure-streak",
  summary: "A run's tool calls do not keep failing.",
  stages: ["act"],
  action: "flag",
  backtest: { content: "unread" },
  judge({ step, run, policy }) {
    if (step.ok) return [];
    const count = run.history.recall(failures).filter((seq) => seq > (run.reopenedSeq ?? 0)).length + 1;
    if (count < (policy.failureStreak ?? DEFAULT_FAILURE_STREAK)) return [];
    return [
      {
        path: "ok",
        message: `The last ${count} tool calls have all failed. Find the cause, or hand the task to a person.`,
      },
    ];
  },
});
