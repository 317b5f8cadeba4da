"use server";
import { coreAction, defineAction } from "@/app/_server/action";
import { askCore } from "@/app/_server/core";
import { policyPath } from "@/lib/features/fleet/policies/paths";

export const startBacktest = coreAction("operator", "POST /v1/backtests");
export const cancelBacktest = coreAction("operator", "POST /v1/backtests/{id}/cancel");

interface Edit {
  agent: string;
  baseVersion: number;
  note?: string;
}

export const savePolicy = defineAction("admin", ({ agent, policy, baseVersion, note }: Edit & { policy: object }) =>
  askCore(`PUT ${policyPath(agent)}`, {
    params: { name: agent },
    query: { note: note || undefined },
    body: { ...policy, baseVersion },
  }),
);

export const rollBack = defineAction("admin", ({ agent, ...body }: Edit & { version: number }) =>
  askCore(`POST ${policyPath(agent)}/rollback`, { params: { name: agent }, body }),
);
