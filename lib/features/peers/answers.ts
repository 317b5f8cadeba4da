import { z } from "zod";
import { epochMs, seq } from "@/lib/base/answer-fields";
import { signatureSchema, TRACKS } from "@/lib/rules/answers";
import { OUTCOMES, SOURCE_KINDS, STAGES } from "@/lib/rules/vocabulary";

export const scoreSchema = z.object({
  contest: z.int(),
  peer: z.string(),
  point: z.string(),
  track: z.enum(TRACKS),
  decisionSeq: seq,
  actionSeq: seq.describe("The position of the report, or of the peer's own act."),
  matched: z.boolean(),
  leadMs: z.number().describe("How far ahead of the decision the action was."),
  chance: z.number(),
  discount: z.enum(["reaction", "repeated"]).optional().describe("Why the peer's action does not count."),
  evidence: z.number().describe("The odds against chance on this track afterwards, as a power of ten."),
  indicators: z.int(),
});
export type ReceiptFacts = z.infer<typeof scoreSchema>;

export const contestReceiptSchema = scoreSchema.extend({
  seq,
  at: epochMs,
  runId: z.int().optional(),
  choice: z.string().optional(),
  anticipates: z.string().optional(),
});
export type Receipt = z.infer<typeof contestReceiptSchema>;

const trackSchema = z.object({
  track: z.enum(TRACKS),
  trials: z.int(),
  matches: z.int(),
  expected: z.number(),
  indicators: z.int(),
});
export type TrackSummary = z.infer<typeof trackSchema>;

export const contestSchema = z.object({
  id: z.int(),
  agent: z.string(),
  peer: z.string(),
  point: z.string(),
  state: z.enum(["leaked", "confirmed", "inferred", "indicated", "chance"]),
  indicators: z.int(),
  lastAt: epochMs,
  dismissedSeq: seq.nullable(),
  tracks: z.array(trackSchema).describe("Those with a trial since the last dismissal."),
});
export type ContestRow = z.infer<typeof contestSchema>;
export type ContestState = ContestRow["state"];

export const surfaceSchema = signatureSchema.extend({ point: z.string(), sentence: z.string() });
export type Surface = z.infer<typeof surfaceSchema>;

export const drawAnswerSchema = z.object({
  id: z.string(),
  seq,
  point: z.string(),
  choice: z.string(),
  delayMs: z.number(),
  options: z.array(z.object({ choice: z.string(), utility: z.number() })),
  probabilities: z.record(z.string(), z.number().optional()),
  randomized: z.boolean(),
  maxRegret: z.number(),
  maxDelayMs: z.number(),
  entropyBits: z.number(),
  seedHash: z.string(),
  nextSeedHash: z.string(),
  seed: z.string().optional().describe("Shown once the act is reported."),
});

const run = { agent: z.string(), run: z.string(), runId: z.int() };

const provenanceSchema = z.object({
  seq,
  ...run,
  source: z.enum(SOURCE_KINDS).nullable(),
  basis: z.enum(["declared", "channel", "tool", "content", "unattributed"]),
  influence: z.number().nullable(),
  verdict: z.string().nullable(),
  receiptSeq: seq.nullable().describe("The position of its own entry. Null when nobody is credited with it."),
  observation: seq.optional(),
  stage: z.enum(STAGES).optional(),
  channel: z.string().optional(),
  peer: z.string().optional(),
  digest: z.string().optional(),
  bytes: z.int().optional(),
  teammate: z.literal(true).optional(),
  carries: z.number().optional(),
  origin: z.object({ agent: z.string(), runId: z.int(), seq, letters: z.int() }).optional(),
});
export type ProvenanceReceipt = z.infer<typeof provenanceSchema>;

const actSchema = z.object({ seq, at: epochMs, stage: z.enum(STAGES), outcome: z.enum(OUTCOMES) });

const reachedRunSchema = z.object({
  ...run,
  seq: seq.describe("The step at which it came in."),
  via: z.enum(["origin", "output", "child"]).describe("The observation itself, a reached run's output, or its child."),
  fromRunId: z.int().nullable(),
  acts: z.array(actSchema.extend({ tool: z.string().optional(), ok: z.boolean().optional() })),
  moreActs: z.boolean(),
});
export type ReachedRun = z.infer<typeof reachedRunSchema>;

export const traceSchema = z.object({
  receipt: provenanceSchema,
  runs: z.array(reachedRunSchema),
  truncated: z.boolean(),
});
