import { z } from "zod";
import { epochMs, seq } from "@/lib/base/answer-fields";

/** In a list of trips. A receipt names every run. */
export const MAX_LISTED_RUNS = 10;

export const tripSchema = z.object({
  seq: seq.describe("The entry that records the trip. In a backtest, the step that would have tripped it."),
  at: epochMs,
  agent: z.string(),
  name: z.string(),
  condition: z.string().describe("In words."),
  rehearsal: z.boolean().describe("It halted nothing, because of its `shadow` action or of `watch` mode."),
  haltId: z.string().optional(),
  runs: z.array(z.object({ run: z.string(), runId: z.int(), seq, at: epochMs })).describe("The runs that tripped it."),
  runCount: z.int(),
});
export type Trip = z.infer<typeof tripSchema>;
