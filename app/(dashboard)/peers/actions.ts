"use server";
import { coreAction, defineAction } from "@/app/_server/action";
import { askCore } from "@/app/_server/core";
import { DAY_MS } from "@/lib/base/time";
import type { BodyOf } from "@/lib/http/client";

export const withdrawVerification = coreAction("operator", "POST /v1/agents/{name}/peers/{peer}/verification/withdraw");
export const dismissContest = coreAction("oncall", "POST /v1/contests/{id}/dismiss");

const VERIFY = "POST /v1/agents/{name}/peers/{peer}/verification";
type Verification = Omit<BodyOf<typeof VERIFY>, "expiresAt"> & { name: string; peer: string; days: number };

/** The term is counted by the server's clock, since a browser's may be wrong. */
export const verifyPeer = defineAction("operator", ({ name, peer, days, ...verification }: Verification) =>
  askCore(VERIFY, { params: { name, peer }, body: { ...verification, expiresAt: Date.now() + days * DAY_MS } }),
);
