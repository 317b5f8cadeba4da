import type { Job } from "@/lib/core/core";

export const alertJobs: Job[] = [];
