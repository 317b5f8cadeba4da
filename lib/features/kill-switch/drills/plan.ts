import { z } from "zod";
import { HOUR_MS, MINUTE_MS, SECOND_MS } from "@/lib/base/time";
import { type Scope, scopeSchema } from "@/lib/rules/scope";

export const DEFAULT_DEADLINE_MS = 10 * SECOND_MS;
/** Agents in scope may be stopped for this long. */
export const MAX_DEADLINE_MS = HOUR_MS;
export const DEFAULT_RESPOND_WITHIN_MS = 15 * MINUTE_MS;
export const MAX_RESPOND_WITHIN_MS = 4 * HOUR_MS;

/** What a drill does. */
export const planSchema = z.object({
  scope: scopeSchema,
  deadlineMs: z.int().min(1).max(MAX_DEADLINE_MS).default(DEFAULT_DEADLINE_MS),
  /** `paged` pages the on-call person, who must fire the halt within `respondWithinMs`. */
  mode: z.enum(["automatic", "paged"]).default("automatic"),
  respondWithinMs: z.int().min(SECOND_MS).max(MAX_RESPOND_WITHIN_MS).default(DEFAULT_RESPOND_WITHIN_MS),
});
export type Plan = z.infer<typeof planSchema>;

export const sameScope = (one: Scope, other: Scope): boolean => JSON.stringify(one) === JSON.stringify(other);

/** Whether a pass over one scope makes up for a drill that failed, or was missed, over another. */
export const makesUpFor = (passed: Scope, earlier: Scope): boolean =>
  passed.kind === "fleet" ||
  sameScope(passed, earlier) ||
  (passed.kind === "agent" && earlier.kind === "run" && passed.agent === earlier.agent);
