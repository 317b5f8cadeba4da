import { z } from "zod";
import { isoTime, keyOf, seq, texts } from "@/lib/base/answer-fields";
import { RANGES } from "@/lib/features/rollups/range";
import { tallySchema } from "@/lib/rules/answers";

const textOrNull = z.string().nullable();
const refusal = { code: z.string(), detail: z.string() };

const reviewStateSchema = z.object({
  id: z.string(),
  state: z.string(),
  label: z.enum(["confirmed", "false_alarm", "unreviewed"]).optional(),
});

const entry = seq.optional().describe("Where the ledger has the change. It is absent if nothing changed.");

export const reviewChangeSchema = reviewStateSchema.extend({ entry });
export const assignedSchema = z.object({ id: z.string(), assignee: textOrNull, entry });

export const reviewSummarySchema = reviewStateSchema.extend({
  kind: z.string(),
  seq,
  agent: z.string(),
  run: textOrNull,
  step: textOrNull,
  tool: textOrNull,
  check: z.string(),
  code: textOrNull,
  peer: textOrNull,
  count: z.int(),
  assignee: textOrNull,
  openedAt: isoTime.nullable(),
  closedAt: isoTime.nullable(),
  closedBy: textOrNull,
});

/** An open hold has a clock, a ballot has votes, and those who can approve a step learn whether they still may. */
export const reviewSchema = reviewSummarySchema.extend({
  leftMs: z.number().optional(),
  paused: z.boolean().optional().describe("A halt covers the run, so the clock stands still."),
  reason: z.string().optional(),
  veto: z.boolean().nullish(),
  tally: tallySchema.optional(),
  votes: z.array(z.object({ voter: z.string(), vote: textOrNull, provider: textOrNull })).optional(),
  bypassCode: z.string().optional(),
  approvable: z.boolean().optional(),
});

export type ReviewStanding = z.infer<typeof reviewSchema>;

export const heldFieldSchema = z.object({
  path: z.string(),
  text: z.string(),
  isText: z.boolean().describe("False where `text` is JSON."),
});
export type HeldField = z.infer<typeof heldFieldSchema>;

export const bulkResultSchema = z.object({
  done: texts,
  entries: z.array(seq).describe("Where the ledger has the changes."),
  refused: z.array(z.object({ id: z.string(), ...refusal })),
});
export type BulkResult = z.infer<typeof bulkResultSchema>;

export const runsHaltedSchema = z.object({
  halted: z.array(z.object({ run: z.string(), id: z.string(), seq })),
  alreadyHalted: z.int().describe("Runs that had a halt of their own."),
  failed: z.array(z.object({ run: z.string(), ...refusal })),
  left: z.int().describe("Runs past the limit, which were not halted. Another request takes the next of them."),
});
export type RunsHalted = z.infer<typeof runsHaltedSchema>;

export const shownMuteSchema = z.object({
  id: z.string(),
  check: z.string(),
  agent: textOrNull,
  code: textOrNull,
  actor: z.string(),
  until: isoTime.nullable(),
});

const checkCalibrationSchema = z.object({
  check: z.string().describe("A check's name, or a rule's, as `rule:NAME`."),
  summary: z.string(),
  steps: z.int().describe("Steps of the stages that the check looks at."),
  fired: z.int(),
  shadow: z.int(),
  watched: z.int(),
  flagged: z.int(),
  stopped: z.int(),
  confirmed: z.int(),
  falseAlarms: z.int(),
  agreement: z.number().nullable(),
  missed: z.int().describe("Steps that a person flagged and blamed on this check."),
  canSoften: z.boolean().describe("The policy may set it to `shadow`."),
  softened: z.boolean().describe("It no longer acts on any agent that it fired for."),
  concern: z.enum(["off", "mostly_wrong", "never_fires"]).optional(),
});
export type CheckCalibration = z.infer<typeof checkCalibrationSchema>;

const agentRunsSchema = z.object({ agent: z.string(), watched: z.boolean(), runs: z.int(), halted: z.int() });

export const calibrationSchema = z.object({
  agent: z.string().optional(),
  range: keyOf(RANGES),
  steps: z.int(),
  checks: z.array(checkCalibrationSchema),
  agents: z.array(agentRunsSchema.extend({ haltedShare: z.number().nullable() })),
  samples: z.object({ reviewed: z.int(), wrong: z.int() }).describe("Unflagged runs that people looked at."),
});
export type Calibration = z.infer<typeof calibrationSchema>;
