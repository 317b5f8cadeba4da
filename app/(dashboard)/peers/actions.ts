"use server";
import { defineAction } from "@/app/_server/action";
import { askCore } from "@/app/_server/core";
import { apiPath } from "@/lib/base/call-core";
import { DAY_MS } from "@/lib/base/time";

interface AboutPeer {
  agent: string;
  peer: string;
  reason: string;
}

export const verifyPeer = defineAction(
  "operator",
  ({ agent, peer, days, ...verification }: AboutPeer & { finding: string; days: number }) =>
    askCore("POST", apiPath`/v1/agents/${agent}/peers/${peer}/verification`, {
      ...verification,
      expiresAt: Date.now() + days * DAY_MS,
    }),
);

export const withdrawVerification = defineAction("operator", ({ agent, peer, reason }: AboutPeer) =>
  askCore("POST", apiPath`/v1/agents/${agent}/peers/${peer}/verification/withdraw`, { reason }),
);

export const dismissEvidence = defineAction("oncall", ({ contest, reason }: { contest: number; reason: string }) =>
  askCore("POST", apiPath`/v1/contests/${String(contest)}/dismiss`, { reason }),
);
