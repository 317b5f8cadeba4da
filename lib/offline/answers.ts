import { z } from "zod";
import { counts, epochMs, seq, texts } from "@/lib/base/answer-fields";
import { tripSchema } from "@/lib/features/kill-switch/halts/trip-answers";
import { policyObject } from "@/lib/rules/answers";
import { OUTCOMES } from "@/lib/rules/vocabulary";
import { draftedRuleSchema } from "./drafting/answers";

/** Lists in a report are cut to this length. Their counts are always complete. */
export const MAX_LISTED = 100;

const listingOf = <Item extends z.ZodType>(item: Item) => z.object({ count: z.int(), items: z.array(item) });
export type Listing<Item> = { count: number; items: Item[] };

const runSchema = z.object({ agent: z.string(), run: z.string(), runId: z.int() });
export type RunReference = z.infer<typeof runSchema>;

const standingSchema = z
  .object({ outcome: z.enum(OUTCOMES), check: z.string().optional(), seq: seq.optional() })
  .describe("A run's gravest outcome, with the check and the entry where it first came.");
export type Standing = z.infer<typeof standingSchema>;

const changedRunSchema = runSchema.extend({
  recorded: standingSchema,
  draft: standingSchema,
  incomplete: z.boolean().describe("Some of the run's content was not there to be checked again."),
});
export type ChangedRun = z.infer<typeof changedRunSchema>;

const labelledSchema = runSchema.extend({ seq, check: z.string() });
export type LabelledFinding = z.infer<typeof labelledSchema>;

const untoldSchema = runSchema.extend({ seq, rule: z.string(), unknown: z.enum(["masked", "erased", "notStored"]) });
export type UntoldRule = z.infer<typeof untoldSchema>;

const [changedRuns, labelled] = [listingOf(changedRunSchema), listingOf(labelledSchema)];

/** It holds names and positions, never content, so an erasure leaves nothing behind in it. */
const reportSchema = z.object({
  runs: z.int(),
  runsLeftOut: z.int().describe("Runs in the period that lay past the limits on runs and steps."),
  runsUnderOlderPolicy: z.int().describe("Runs judged under another version, which explains some changes too."),
  recorded: counts(...OUTCOMES),
  draft: counts(...OUTCOMES),
  newlyStopped: changedRuns.describe(
    "Denied, held or halted, and not before; or halted, and only denied or held before.",
  ),
  newlyPassed: changedRuns.describe("The reverse."),
  newlyFlagged: changedRuns,
  noLongerFlagged: changedRuns,
  cannotTell: listingOf(untoldSchema).describe(
    "Each rule and run for which the ledger lacks a value that the rule needs. It counts as broken only if it was live.",
  ),
  trips: listingOf(tripSchema).describe("When the draft's tripwires would have tripped, earliest first."),
  incidents: z.object({ total: z.int(), missed: labelled }),
  falseAlarms: z.object({ total: z.int(), cleared: labelled }),
  labelsNotReplayed: z.int().describe("Labels on entries that cannot be replayed, such as a permit that lapsed."),
  checks: z
    .array(z.object({ check: z.string(), recorded: z.int(), draft: z.int() }))
    .describe("In how many runs each check fires, shadow included."),
  gaps: counts("masked", "erased", "notStored").describe(
    "Runs with a step that could not be checked as it first came.",
  ),
  carriedOver: texts.describe("Checks that could not run again on some step. Their findings took the draft's action."),
});
export type BacktestReport = z.infer<typeof reportSchema>;
export type Gap = keyof BacktestReport["gaps"];

export const backtestViewSchema = z.object({
  id: z.string(),
  agent: z.string().optional(),
  tag: z.string().optional(),
  state: z.enum(["running", "done", "cancelled", "failed"]),
  startedAt: epochMs,
  steps: z.int(),
  totalSteps: z.int(),
  report: reportSchema.optional(),
  failure: z.string().optional(),
});
export type BacktestView = z.infer<typeof backtestViewSchema>;
export type BacktestState = BacktestView["state"];

export const suggestionSchema = z.object({
  policy: policyObject.describe("The agent's own policy, with the derived tools, limits and rules laid over it."),
  saved: policyObject.describe("The policy as it is now, at `baseVersion`."),
  baseVersion: z.int(),
  runs: z.int(),
  runsLeftOut: z.int().describe("Runs that were halted, looped, or were incidents, and so are no model to follow."),
  limits: z.array(z.object({ field: z.string(), mostSeen: z.number(), suggested: z.number() })),
  tools: z.array(z.object({ tool: z.string(), calls: z.int(), peakPerMinute: z.int() })),
  rules: z.array(draftedRuleSchema),
  warnings: texts,
});
