"use server";
import { coreAction } from "@/app/_server/action";

export const setRetention = coreAction("admin", "PUT /v1/ledger/retention");
export const setCheckpointWebhook = coreAction("admin", "PUT /v1/ledger/checkpoint-webhook");
export const removeCheckpointWebhook = coreAction("admin", "DELETE /v1/ledger/checkpoint-webhook");
export const eraseRun = coreAction("admin", "POST /v1/agents/{name}/runs/{run}/erase");
