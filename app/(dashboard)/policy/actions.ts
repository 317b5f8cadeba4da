"use server";
import { defineAction } from "@/app/_server/action";
import { askCore } from "@/app/_server/core";
import { apiPath } from "@/lib/base/call-core";
import { policyPath } from "@/lib/features/fleet/policies/paths";
import type { BacktestView } from "@/lib/offline/backtests/report";

interface Edit {
  agent: string;
  baseVersion: number;
  note?: string;
}

export const savePolicy = defineAction("admin", ({ agent, policy, baseVersion, note }: Edit & { policy: object }) =>
  askCore<{ version: number }>("PUT", policyPath(agent) + (note ? apiPath`?note=${note}` : ""), {
    ...policy,
    baseVersion,
  }),
);

export const rollBack = defineAction("admin", ({ agent, ...rollback }: Edit & { version: number }) =>
  askCore<{ version: number }>("POST", `${policyPath(agent)}/rollback`, rollback),
);

export const startBacktest = defineAction(
  "operator",
  (backtest: { agent?: string; policy: object; days: number; maxRuns: number }) =>
    askCore<{ id: string }>("POST", "/v1/backtests", backtest),
);

export const cancelBacktest = defineAction("operator", ({ id }: { id: string }) =>
  askCore<BacktestView>("POST", apiPath`/v1/backtests/${id}/cancel`),
);
