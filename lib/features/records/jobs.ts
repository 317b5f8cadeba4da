import { clearOldPages } from "@/lib/base/db/old-pages";
import { conflict } from "@/lib/base/problem";
import { DAY_MS, MINUTE_MS, SECOND_MS } from "@/lib/base/time";
import type { Core, Job, Service } from "@/lib/features/core";
import { sendDueCheckpoint } from "./checkpoint-webhook";
import { finishErasures } from "./erasure/erase-run";
import { eraseMarksOfQuietRuns } from "./erasure/guards";
import { eraseExpired, retentionDays } from "./erasure/retention";
import { findSigner } from "./signing-key";

const wallLessMonotonic = (core: Core): number => core.now() - performance.now();
const clockAtStart: Service<number> = { create: wallLessMonotonic };

export const recordJobs: Job[] = [
  // A key that is set and wrong should stop the start, not the first audit.
  {
    name: "checkpoints",
    whenFailing: "Checkpoints do not reach their receiver",
    screen: "/ledger#settings",
    everyMs: SECOND_MS,
    start: ({ settings }) => void findSigner(settings),
    run: sendDueCheckpoint,
  },
  {
    name: "retention",
    whenFailing: "Old content is not being erased",
    screen: "/ledger#settings",
    everyMs: MINUTE_MS,
    start: (core) => void core.service(clockAtStart),
    async run(core) {
      // Erasing cannot be undone, so it must not follow a clock that has leapt ahead.
      const leapt = wallLessMonotonic(core) - core.service(clockAtStart) > DAY_MS;
      if (!leapt) await eraseExpired(core, core.stopping);
      else if (await retentionDays(core.db))
        throw conflict(
          "clock_leapt",
          "The clock has leapt ahead, so nothing is erased. If it is right, restart this core.",
        );
    },
  },
  {
    name: "unfinished-erasures",
    whenFailing: "An erasure cannot be finished",
    screen: "/ledger?kind=content",
    everyMs: 5 * SECOND_MS,
    run: finishErasures,
  },
  {
    name: "erased-marks",
    whenFailing: "What is left of erased runs is not being cleared",
    screen: "/ledger?kind=content",
    everyMs: MINUTE_MS,
    run: (core) => eraseMarksOfQuietRuns(core, core.stopping),
  },
  {
    name: "erased-pages",
    whenFailing: "Erased content is not being cleared from the store's files",
    screen: "/ledger?kind=content",
    everyMs: SECOND_MS,
    run: async ({ db }) => void (await clearOldPages(db)),
  },
];
