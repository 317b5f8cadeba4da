import type { Job } from "@/lib/features/core";

/** Notices other writers even when this core is idle. */
export const followLedger: Job = {
  name: "follow-ledger",
  everyMs: 250,
  async start({ settings: { databaseUrl }, writer, stopping }) {
    if (!databaseUrl) return;
    const { listenForAppends } = await import("@/lib/base/db/notifications");
    // If this fails, so will the next poll, which reports it.
    void listenForAppends(databaseUrl, () => writer.catchUp().catch(() => {}), stopping);
  },
  run: ({ writer }) => writer.catchUp(),
};

/** With no traffic, nothing else would find out that a store which failed works again. */
export const retryFailedStore: Job = {
  name: "retry-store",
  everyMs: 500,
  run: ({ writer }) => writer.failure && writer.probe(),
};
