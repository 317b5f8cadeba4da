"use server";
import { defineAction } from "@/app/_server/action";
import { askCore } from "@/app/_server/core";
import { apiPath } from "@/lib/base/call-core";
import type { Erasure } from "@/lib/features/records/erasure/answer";

export const setRetention = defineAction("admin", (retention: { days: number | null }) =>
  askCore("PUT", "/v1/ledger/retention", retention),
);

export const setCheckpointWebhook = defineAction("admin", (webhook: { url: string; everyMinutes: number }) =>
  askCore<{ secret: string }>("PUT", "/v1/ledger/checkpoint-webhook", webhook),
);

export const removeCheckpointWebhook = defineAction("admin", (_nothing: object) =>
  askCore("DELETE", "/v1/ledger/checkpoint-webhook"),
);

export const eraseRun = defineAction(
  "admin",
  ({ agent, run, ...request }: { agent: string; run: string; reason: string; conversation: boolean }) =>
    askCore<Erasure>("POST", apiPath`/v1/agents/${agent}/runs/${run}/erase`, request),
);
