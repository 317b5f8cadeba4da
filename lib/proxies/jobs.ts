import type { Job } from "@/lib/core/core";
import { expireMemos } from "./memos";

export const proxyJobs: Job[] = [expireMemos];
