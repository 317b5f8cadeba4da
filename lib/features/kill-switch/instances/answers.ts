import { z } from "zod";
import { epochMs, texts } from "@/lib/base/answer-fields";

export const labels = z.record(z.string(), z.string()).describe("Such as `host` and `pid`, as the instance gave them.");

export const liveInstanceSchema = z.object({
  agent: z.string(),
  instance: z.string(),
  labels,
  standing: z.enum(["ready", "no_stream", "probe_unanswered", "only_recorded"]),
  firstSeenAt: epochMs,
  lastSeenAt: epochMs,
});
type LiveInstance = z.infer<typeof liveInstanceSchema>;
export type Standing = LiveInstance["standing"];

export const readinessSchema = z.object({
  total: z.int(),
  ready: z.int(),
  unready: z.array(liveInstanceSchema),
  unnamedAgents: texts.describe("Their steps name no instance, so they stop only when they next ask."),
});
export type Readiness = z.infer<typeof readinessSchema>;
