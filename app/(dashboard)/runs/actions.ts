"use server";
import { defineAction } from "@/app/_server/action";
import { askCore } from "@/app/_server/core";
import { apiPath } from "@/lib/base/call-core";

export const reopenRun = defineAction(
  "oncall",
  ({ agent, run, ...reopening }: { agent: string; run: string; reason: string; extraCycles: number }) =>
    askCore("POST", apiPath`/v1/agents/${agent}/runs/${run}/reopen`, reopening),
);
