import { z } from "zod";
import { epochMs, seq } from "@/lib/base/answer-fields";
import { preemptionSchema, provenanceSchema } from "@/lib/ledger/answers";
import { signatureSchema, TRACKS } from "@/lib/rules/answers";
import { OUTCOMES, SOURCE_KINDS, STAGES } from "@/lib/rules/vocabulary";

export const contestReceiptSchema = preemptionSchema.extend({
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

const provenanceReceiptSchema = provenanceSchema.partial().extend({
  seq,
  ...run,
  source: z.enum(SOURCE_KINDS).nullable(),
  basis: z.enum([...provenanceSchema.shape.basis.options, "unattributed"]),
  influence: z.number().nullable(),
  verdict: z.string().nullable(),
  receiptSeq: seq.nullable().describe("The position of its own entry. Null when nobody is credited with it."),
});
export type ProvenanceReceipt = z.infer<typeof provenanceReceiptSchema>;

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
  receipt: provenanceReceiptSchema,
  runs: z.array(reachedRunSchema),
  truncated: z.boolean(),
});

export const agentPeerSchema = z.object({
  peer: z.string(),
  observations: z.int(),
  influence: z.number().describe("Its peak. Ordinary delegation counts only as far as outsiders influenced it."),
  actions: z.int().describe("Those that were scored for preemption."),
});
