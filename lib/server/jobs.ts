import { saveLastUses } from "@/lib/access/authenticate";
import { alertJobs } from "@/lib/alerts/jobs";
import { publishChanges } from "@/lib/core/change-feed";
import type { Job } from "@/lib/core/core";
import { followLedger, retryFailedStore } from "@/lib/core/follow-ledger";
import { drillJobs } from "@/lib/drills/jobs";
import { erasureJobs } from "@/lib/erasure/jobs";
import { evidenceJobs } from "@/lib/evidence/jobs";
import { haltJobs } from "@/lib/halts/jobs";
import { peerJobs } from "@/lib/peers/jobs";
import { proxyJobs } from "@/lib/proxies/jobs";
import { reviewJobs } from "@/lib/reviews/jobs";
import { keepRollups } from "@/lib/rollups/roll-up";
import { lapsePermits } from "@/lib/runs/lapse-permits";
import { keepSecret } from "@/lib/secret/jobs";

export const JOBS: readonly Job[] = [
  followLedger,
  retryFailedStore,
  keepSecret,
  publishChanges,
  keepRollups,
  saveLastUses,
  lapsePermits,
  ...haltJobs,
  ...drillJobs,
  ...alertJobs,
  ...peerJobs,
  ...reviewJobs,
  ...proxyJobs,
  ...evidenceJobs,
  ...erasureJobs,
];
