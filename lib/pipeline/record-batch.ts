import { z } from "zod";
import { resultOf } from "@/lib/base/result";
import type { Core } from "@/lib/features/core";
import type { AgentCaller } from "@/lib/features/fleet/people/caller";
import { type Step, stepSchema } from "@/lib/rules/step";
import { recordStep } from "./record-step";

export const MAX_STEPS_PER_BATCH = 100;

export const batchSchema = z.object({ steps: z.array(stepSchema).min(1).max(MAX_STEPS_PER_BATCH) });

export const isBatch = (input: unknown): boolean =>
  typeof input === "object" && input !== null && "steps" in input && !("stage" in input);

/** Steps that are submitted together keep their order, and usually share one commit. */
export async function recordBatch(core: Core, caller: AgentCaller, steps: Step[]) {
  const results = await Promise.all(steps.map((step) => resultOf(() => recordStep(core, caller, step))));
  return { answers: results.map(({ value, failure }) => value ?? { problem: failure }) };
}
