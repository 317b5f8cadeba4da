import { Problem } from "@/lib/base/problem";
import { DAY_MS, MINUTE_MS, SECOND_MS } from "@/lib/base/time";
import type { Job } from "@/lib/features/core";
import { deliverAlerts } from "./deliver";
import { FAILING_AFTER_ATTEMPTS } from "./destination";
import { watchFeeds } from "./feed-lag";
import { sendHeartbeats } from "./heartbeat";
import { sendFeeds } from "./send-feed";
import { watchHaltedRuns } from "./spike";
import { hasFailed } from "./store";

const KEEP_HISTORY_MS = 90 * DAY_MS;

/** A job that throws shows in `/healthz`, on every core, whichever of them made the attempts. */
const watchDestinations: Job = {
  name: "alerts-destinations",
  whenFailing: "A destination takes no messages",
  screen: "/alerts/destinations",
  everyMs: SECOND_MS,
  async run({ db }) {
    if (!(await hasFailed(db, FAILING_AFTER_ATTEMPTS))) return;
    const failing = await db.destination.findMany({ where: { failures: { gte: FAILING_AFTER_ATTEMPTS } } });
    const message = failing.map(({ name, lastError }) => `${name}: ${lastError}`).join("; ");
    if (failing.length > 0) throw new Problem(502, "destination_failing", message);
  },
};

const forgetOldAlerts: Job = {
  name: "alerts-forget",
  whenFailing: "Old alerts are not being removed",
  screen: "/alerts",
  everyMs: 10 * MINUTE_MS,
  async run(core) {
    const old = { lt: core.now() - KEEP_HISTORY_MS };
    const where = { resolvedAt: old, pending: false };
    if (!(await core.db.alert.findFirst({ where }))) return;
    await core.writer.write(async ({ db }) => {
      await db.alert.deleteMany({ where });
      await db.page.deleteMany({ where: { closedAt: old } });
      await db.delivery.deleteMany({ where: { queuedAt: old, state: { not: "waiting" } } });
    });
  },
};

export const alertJobs: Job[] = [
  deliverAlerts,
  sendHeartbeats,
  sendFeeds,
  watchFeeds,
  watchHaltedRuns,
  watchDestinations,
  forgetOldAlerts,
];
