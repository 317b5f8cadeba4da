import { SECOND_MS } from "@/lib/base/time";
import type { Job } from "@/lib/features/core";
import { sendDueCheckpoint } from "./checkpoint-webhook";
import { findSigner } from "./signing-key";

export const recordJobs: Job[] = [
  // A key that is set and wrong should stop the start, not the first audit.
  {
    name: "checkpoints",
    everyMs: SECOND_MS,
    start: ({ settings }) => void findSigner(settings),
    run: sendDueCheckpoint,
  },
];
