import type { Cost } from "../run/cost";
import type { RunHistory } from "../run/history";

export type Used = Cost & { toolCalls: number };

export interface StageCircumstances {
  /** The agent's permits in the last minute: in all, and for this step's tool. */
  recentPermits: { agent: number; tool: number };
  /** What the agent has spent and reserved today (UTC), over all its runs. */
  usedToday: Used;
  /** Of the other turns of the run's conversation, and of its ancestors and their turns. It may be empty where none holds an injection. */
  shared: RunHistory[];
}
