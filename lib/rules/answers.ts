// What the rules give, as the API shows it.
import { z } from "zod";
import { ACTIONS, REASONS } from "./vocabulary";

/** Why a value is no longer known. */
export const unknownSchema = z.enum(["masked", "erased", "notStored", "beyondBound"]);
export type Unknown = z.infer<typeof unknownSchema>;

const earlierCallSchema = z.object({
  seq: z.int(),
  runId: z.int().optional().describe("An audit has none."),
  agent: z.string(),
  run: z.string(),
  step: z.string(),
  tool: z.string(),
});
export type EarlierCall = z.infer<typeof earlierCallSchema>;

const explanationSchema = z.object({
  part: z.string().describe("The part of the rule that should have been true."),
  why: z.string().optional().describe("Why it could not be worked out, where it was not simply false."),
  unknown: unknownSchema.optional().describe("The rule needed a value that is no longer known, for this reason."),
  values: z.array(z.object({ name: z.string(), value: z.string() })).describe("Masked as the ledger's content is."),
  calls: z.array(earlierCallSchema).describe("The earlier calls that it rests on."),
  asOf: z.int().optional().describe("Where it shows less than the rule saw: the `seq` of the last step that it read."),
});
export type Explanation = z.infer<typeof explanationSchema>;

export const findingSchema = z.object({
  check: z.string(),
  action: z.enum(ACTIONS),
  wouldHave: z.enum(ACTIONS).optional().describe("In `watch` mode, the action that `enforce` would have taken."),
  reason: z.enum(REASONS),
  message: z.string(),
  code: z.string().optional(),
  peer: z.string().optional(),
  path: z.string().optional(),
  span: z.object({ start: z.int(), end: z.int() }).optional(),
  explanation: explanationSchema.optional().describe("Of a broken rule, whose name is the `code`."),
});

export const manifestSchema = z.object({
  verdict: z.enum(["OBSERVATION_UNSHAPED", "PREEMPTION_CONFIRMED", "OODA_INVERSION_SUSPECTED", "NO_MODELING_PEER"]),
  directive: z.string(),
  digest: z.string(),
});
export type Manifest = z.infer<typeof manifestSchema>;

export const tallySchema = z.object({
  electorate: z.int(),
  needed: z.int().describe("More than two thirds."),
  approvals: z.int(),
  rejections: z.int(),
});
export type Tally = z.infer<typeof tallySchema>;

/** The policy's own schema needs a regular expression engine and a JSON Schema compiler, which no client should load. */
export const policyObject = z.record(z.string(), z.unknown()).describe("A policy, as docs/policy.md describes it.");

export const policyOriginSchema = z.object({
  path: z.string(),
  value: z.unknown(),
  from: z
    .array(z.object({ layer: z.enum(["default", "fleet", "tag", "agent"]), tag: z.string().optional() }))
    .describe("More than one where the value was made of theirs, as the common part of two allow-lists is."),
});
export type PolicyOrigin = z.infer<typeof policyOriginSchema>;

export const diffLineSchema = z.object({ kind: z.enum(["added", "removed", "same", "gap"]), text: z.string() });
export type DiffLine = z.infer<typeof diffLineSchema>;

export const policyFaultSchema = z.object({
  path: z.string(),
  message: z.string(),
  line: z.int().optional(),
  column: z.int().optional(),
  offset: z.int().optional().describe("Where it is within a rule's expression."),
});
export type PolicyFault = z.infer<typeof policyFaultSchema>;

/** Evidence is kept apart for decisions that the agent chose, those that were drawn, and actions that nobody reported. */
export const TRACKS = ["chosen", "drawn", "inferred"] as const;
export const CUES = ["own-1", "own-2", "peer-1", "channel", "outcome"] as const;

export const signatureSchema = z.object({
  decisions: z.int(),
  predictability: z.number().describe("The share of choices guessed before they were seen."),
  chance: z.number().describe("The same for a blind guess."),
  surface: z.array(z.enum(CUES)),
  regularGapMs: z.number().nullable().describe("The usual gap between decisions, when it can be foreseen."),
});
export type Signature = z.infer<typeof signatureSchema>;
