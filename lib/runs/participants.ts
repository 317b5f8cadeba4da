import { trackInstance } from "@/lib/instances/participant";
import { gatherEvidence } from "@/lib/invariants/participant";
import { watchPeers } from "@/lib/peers/participant";
import { supplyBackground } from "@/lib/proxies/participant";
import { consultReviews } from "@/lib/reviews/participant";
import { meterUsage } from "@/lib/usage/participant";
import type { Participant } from "./participant";

export const PARTICIPANTS: readonly Participant[] = [
  trackInstance,
  meterUsage,
  watchPeers,
  gatherEvidence,
  consultReviews,
  supplyBackground,
];
