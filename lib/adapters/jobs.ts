import type { Job } from "@/lib/features/core";
import { expireMemos } from "./memos";

export const proxyJobs: Job[] = [expireMemos];
