import type { Job } from "@/lib/core/core";

export const evidenceJobs: Job[] = [];
