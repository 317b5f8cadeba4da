"use server";
import { coreAction, defineAction } from "@/app/_server/action";
import { askCore } from "@/app/_server/core";
import { policyParams, policyPath } from "@/lib/features/fleet/policies/paths";
import type { PolicyOwner } from "@/lib/rules/layers/owner";

export const startBacktest = coreAction("operator", "POST /v1/backtests");
export const cancelBacktest = coreAction("operator", "POST /v1/backtests/{id}/cancel");

interface Edit extends PolicyOwner {
  baseVersion: number;
  note?: string;
}

export const savePolicy = defineAction("admin", ({ policy, baseVersion, note, ...owner }: Edit & { policy: object }) =>
  askCore(`PUT ${policyPath(owner)}`, {
    params: policyParams(owner),
    query: { note: note || undefined },
    body: { ...policy, baseVersion },
  }),
);

export const rollBack = defineAction("admin", ({ agent, tag, ...body }: Edit & { version: number }) =>
  askCore(`POST ${policyPath({ agent, tag })}/rollback`, { params: policyParams({ agent, tag }), body }),
);
