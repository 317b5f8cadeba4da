import type { Job } from "@/lib/features/core";

/** Notices other writers even when this core is idle. */
export const followLedger: Job = {
  name: "follow-ledger",
  everyMs: 250,
  // If catching up fails, so will the next poll, which reports it.
  start: ({ db, writer, stopping }) => db.$listen(() => writer.catchUp().catch(() => {}), stopping),
  run: ({ writer }) => writer.catchUp(),
};

/** With no traffic, nothing else would find out that a store which failed works again. */
export const retryFailedStore: Job = {
  name: "retry-store",
  everyMs: 500,
  run: ({ writer }) => writer.failure && writer.testWrite(),
};
