"use server";
import { coreAction } from "@/app/_server/action";

export const reopenRun = coreAction("oncall", "POST /v1/agents/{name}/runs/{run}/reopen");
