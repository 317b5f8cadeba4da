import { clearOldPages } from "@/lib/base/db/old-pages";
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
    everyMs: SECOND_MS,
    start: ({ settings }) => void findSigner(settings),
    run: sendDueCheckpoint,
  },
  {
    name: "retention",
    everyMs: MINUTE_MS,
    start: (core) => void core.service(clockAtStart),
    async run(core) {
      // Erasing cannot be undone, so it must not follow a clock that has leapt ahead.
      const leapt = wallLessMonotonic(core) - core.service(clockAtStart) > DAY_MS;
      if (!leapt) await eraseExpired(core, core.stopping);
      else if (await retentionDays(core.db))
        throw new Error("The clock has leapt ahead, so nothing is erased. If it is right, restart this core.");
    },
  },
  { name: "unfinished-erasures", everyMs: 5 * SECOND_MS, run: finishErasures },
  { name: "erased-marks", everyMs: MINUTE_MS, run: (core) => eraseMarksOfQuietRuns(core, core.stopping) },
  { name: "erased-pages", everyMs: SECOND_MS, run: async ({ db }) => void (await clearOldPages(db)) },
];
