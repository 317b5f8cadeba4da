import { trackRelatives } from "@/lib/features/invariants/participant";
import { trackInstance } from "@/lib/features/kill-switch/signal/participant";
import { watchTripwires } from "@/lib/features/kill-switch/tripwires/participant";
import { watchPeers } from "@/lib/features/peers/participant";
import { consultReviews } from "@/lib/features/reviews/participant";
import { logCalls } from "@/lib/features/runs/call-logs";
import { meterUsage } from "@/lib/features/runs/meter-usage";
import type { Participant } from "@/lib/features/runs/participant";
import { shareHistory } from "@/lib/features/runs/shared-history";

export const PARTICIPANTS: readonly Participant[] = [
  trackInstance,
  meterUsage,
  shareHistory,
  logCalls,
  watchPeers,
  trackRelatives,
  consultReviews,
  // Last, so that a halt comes after all that its step has recorded.
  watchTripwires,
];
