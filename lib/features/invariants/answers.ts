import { z } from "zod";
import { counts, epochMs, keyOf, seq } from "@/lib/base/answer-fields";
import { RANGES } from "@/lib/features/rollups/range";
import { INVARIANTS } from "@/lib/rules/invariants/catalogue";

const cellSchema = z.object({
  code: keyOf(INVARIANTS),
  standing: z.enum(["violated", "holding", "never exercised", "not applicable"]),
  held: z.int(),
  violated: z.int(),
  note: z.string().optional(),
  trend: z.array(counts("held", "violated")).describe("Equal slices of the range, oldest first."),
  latest: z.object({ held: seq, violated: seq }).partial(),
});
export type Cell = z.infer<typeof cellSchema>;
export type Standing = Cell["standing"];

const agentScoresSchema = z.object({ agent: z.string(), watched: z.boolean(), cells: z.array(cellSchema) });
export type AgentScores = z.infer<typeof agentScoresSchema>;

export const scoreboardSchema = z.object({
  range: keyOf(RANGES),
  agents: z.array(agentScoresSchema).describe("Those with the most violated invariants first."),
  behindSince: epochMs.nullable().describe("Set when entries since this time are not counted yet."),
});
export type Scoreboard = z.infer<typeof scoreboardSchema>;
