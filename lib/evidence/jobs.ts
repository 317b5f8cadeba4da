import { DAY_MS, MINUTE_MS, SECOND_MS } from "@/lib/common/time";
import type { Core, Job, Service } from "@/lib/core/core";
import { sendDueCheckpoint } from "./checkpoint-webhook";
import { eraseExpired, retentionDays } from "./retention";
import { findSigner } from "./signing-key";

const wallLessMonotonic = (core: Core): number => core.now() - performance.now();
const clockAtStart: Service<number> = { create: wallLessMonotonic };

export const evidenceJobs: Job[] = [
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
    async run(core) {
      // Erasing cannot be undone, so it must not follow a clock that has leapt ahead.
      const leapt = wallLessMonotonic(core) - core.service(clockAtStart) > DAY_MS;
      if (!leapt) await eraseExpired(core, core.stopping);
      else if (await retentionDays(core.db))
        throw new Error("The clock has leapt ahead, so nothing is erased. If it is right, restart this core.");
    },
  },
];
