import { expireMemos } from "@/lib/adapters/memos";
import { slackJobs } from "@/lib/adapters/slack/jobs";
import { dispatchAlerts } from "@/lib/features/alerts/dispatch";
import { alertJobs } from "@/lib/features/alerts/jobs";
import type { Job } from "@/lib/features/core";
import { saveLastUses } from "@/lib/features/fleet/people/authenticate";
import { asToldToTeam } from "@/lib/features/fleet/teams/seen-by";
import { drillJobs } from "@/lib/features/kill-switch/drills/jobs";
import { haltJobs } from "@/lib/features/kill-switch/jobs";
import { countLapses } from "@/lib/features/kill-switch/tripwires/participant";
import { peerJobs } from "@/lib/features/peers/jobs";
import { recordJobs } from "@/lib/features/records/jobs";
import { keepSecret } from "@/lib/features/records/secret/job";
import { reviewJobs } from "@/lib/features/reviews/jobs";
import { lapsePermits } from "@/lib/features/runs/lapse-permits";
import { publishChanges } from "@/lib/http/change-feed";
import { keepRollups } from "@/lib/pipeline/roll-up";

/** Notices other writers even when this core is idle. */
const followLedger: Job = {
  name: "follow-ledger",
  whenFailing: "What other cores record is not being read",
  everyMs: 250,
  // If catching up fails, so will the next poll, which reports it.
  start: ({ db, writer, stopping }) => db.$listen(() => writer.catchUp().catch(() => {}), stopping),
  run: ({ writer }) => writer.catchUp(),
};

/** With no traffic, nothing else would find out that a store which failed works again. */
const retryFailedStore: Job = {
  name: "retry-store",
  whenFailing: "The store takes no writes",
  everyMs: 500,
  run: ({ writer }) => writer.failure && writer.testWrite(),
};

export const JOBS: readonly Job[] = [
  followLedger,
  retryFailedStore,
  publishChanges,
  keepRollups,
  saveLastUses,
  lapsePermits(countLapses),
  ...haltJobs,
  ...drillJobs,
  dispatchAlerts(asToldToTeam),
  ...alertJobs,
  ...slackJobs,
  ...peerJobs,
  ...reviewJobs,
  expireMemos,
  keepSecret,
  ...recordJobs,
];
