import { clearOldPages } from "@/lib/base/db/old-pages";
import { DAY_MS, MINUTE_MS, SECOND_MS } from "@/lib/base/time";
import type { Core, Job, Service } from "@/lib/features/core";
import { eraseMarksOfQuietRuns } from "./guards";
import { eraseExpired, retentionDays } from "./retention";

const wallLessMonotonic = (core: Core): number => core.now() - performance.now();
const clockAtStart: Service<number> = { create: wallLessMonotonic };

export const erasureJobs: Job[] = [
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
  { name: "erased-marks", everyMs: MINUTE_MS, run: (core) => eraseMarksOfQuietRuns(core, core.stopping) },
  { name: "erased-pages", everyMs: SECOND_MS, run: async ({ db }) => void (await clearOldPages(db)) },
];
