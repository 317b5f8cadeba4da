// What the rules give, as the API shows it.
import { z } from "zod";
import { ACTIONS, REASONS } from "./vocabulary";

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

export const diffLineSchema = z.object({ kind: z.enum(["added", "removed", "same", "gap"]), text: z.string() });
export type DiffLine = z.infer<typeof diffLineSchema>;

export const policyFaultSchema = z.object({ path: z.string(), message: z.string(), line: z.int().optional() });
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
