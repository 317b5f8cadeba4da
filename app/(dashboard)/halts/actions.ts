"use server";
import { coreAction } from "@/app/_server/action";

export const reopenRuns = coreAction("oncall", "POST /v1/halted-runs/reopen");
export const retireInstance = coreAction("oncall", "POST /v1/agents/{name}/instances/{instance}/retire");
export const probeNow = coreAction("operator", "POST /v1/probes");
