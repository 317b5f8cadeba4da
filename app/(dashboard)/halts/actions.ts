"use server";
import { defineAction } from "@/app/_server/action";
import { askCore } from "@/app/_server/core";
import { apiPath } from "@/lib/base/call-core";
import type { InstanceName } from "@/lib/features/kill-switch/instances/identity";

interface BulkReopening {
  agent: string;
  check: string;
  haltReason: string;
  since?: string;
  upToSeq: number;
  reason: string;
  extraCycles: number;
}

export const reopenRuns = defineAction("oncall", (reopening: BulkReopening) =>
  askCore<{ reopened: number; more: boolean }>("POST", "/v1/halted-runs/reopen", reopening),
);

export const retireInstance = defineAction("oncall", ({ agent, instance, reason }: InstanceName & { reason: string }) =>
  askCore("POST", apiPath`/v1/agents/${agent}/instances/${instance}/retire`, { reason }),
);

export const probeNow = defineAction("operator", () => askCore("POST", "/v1/probes"));
