import type { Cost } from "../run/cost";

export type Used = Cost & { toolCalls: number };

export interface StageCircumstances {
  /** The agent's permits in the last minute: in all, and for this step's tool. */
  recentPermits: { agent: number; tool: number };
  /** What the agent has spent and reserved today (UTC), over all its runs. */
  usedToday: Used;
}
