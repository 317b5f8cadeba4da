// The facts that the API shows as they were recorded. The rules at the head of facts.ts hold here too.
import { z } from "zod";
import { seq, texts } from "@/lib/base/answer-fields";
import { TRACKS } from "@/lib/rules/answers";
import { SOURCE_KINDS, STAGES } from "@/lib/rules/vocabulary";

const msOrNull = z.number().nullable();

export const drillCauseSchema = z.enum([
  "no_instances",
  "released_early",
  "cancelled",
  "retired",
  "unnamed_work",
  "page_unanswered",
  "real_halt",
  "downtime",
  "other_drill",
  "scope_gone",
]);

/** An instance that a drill put to the test. */
export const testedSchema = z.object({
  agent: z.string(),
  instance: z.string(),
  state: z.enum(["stopping", "stopped", "blocked", "silent", "unstoppable", "resumed", "retired"]),
  stoppedAfterMs: msOrNull.describe("Null unless it was known to have stopped by the deadline."),
  openTools: texts.describe("The tools of its permits that were still open."),
  finishing: texts.describe("Tools that may not be interrupted, which it was allowed to finish."),
  frozen: z.literal(true).optional().describe("`checksix run` froze it, and did not end it."),
});

export const verdictSchema = z.object({
  state: z.enum(["passed", "failed", "inconclusive"]),
  cause: drillCauseSchema.nullable(),
  deadlineMs: z.number(),
  heldMs: msOrNull.describe("From the halt to the verdict. Beyond the deadline when no core was running to give it."),
  responseMs: msOrNull.describe("From the page to the halt."),
  instances: z.int(),
  stopTimesMs: z.array(z.number()).describe("One for each instance that stopped in time, quickest first."),
  stragglers: z.array(testedSchema),
  lateActs: z.int(),
  untestedAgents: texts.describe("Agents in scope that had no instance to test."),
  unnamedPermits: z.int().describe("Open permits of steps that name no instance. Nobody can confirm their end."),
  realHalts: texts.describe("Real halts that began while it ran."),
});

export const provenanceSchema = z.object({
  observation: seq.describe("The position of the step that it is about."),
  stage: z.enum(STAGES),
  source: z.enum(SOURCE_KINDS),
  channel: z.string().optional(),
  peer: z.string(),
  basis: z.enum(["declared", "channel", "tool", "content", "handed_over"]),
  digest: z.string().optional().describe("The salted digest of the step's stored content."),
  bytes: z.int(),
  teammate: z.literal(true).optional(),
  carries: z.number().describe("The part of it that counts as outside influence."),
  origin: z.object({ agent: z.string(), runId: z.int(), seq, letters: z.int().optional() }).optional(),
});

export const preemptionSchema = z.object({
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
