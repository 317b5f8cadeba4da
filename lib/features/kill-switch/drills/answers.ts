import { z } from "zod";
import { epochMs, keyOf, seq, texts } from "@/lib/base/answer-fields";
import { INSTANCE_STATES, lateActSchema } from "@/lib/features/kill-switch/halts/answers";
import { scopeSchema } from "@/lib/features/kill-switch/halts/scope";
import { planSchema } from "./plan";
import { CAUSES, ENDED_STATES, INTERVALS, OPEN_STATES, VERDICTS } from "./vocabulary";

const [msOrNull, timeOrNull] = [z.number().nullable(), epochMs.nullable()];

export const drillSchema = planSchema.extend({
  id: z.string(),
  seq,
  state: z.enum([...OPEN_STATES, ...ENDED_STATES]),
  cause: keyOf(CAUSES).nullable(),
  scheduleId: z.string().nullable(),
  occurrence: z.int().nullable(),
  dueAt: epochMs,
  remindAt: timeOrNull,
  postponed: z.int(),
  pagedAt: timeOrNull,
  haltId: z.string().nullable(),
  startedAt: timeOrNull,
  startedBy: z.string().nullable(),
  endedAt: timeOrNull,
  instances: z.int().nullable(),
  stopped: z.int().nullable(),
  medianMs: msOrNull,
  slowestMs: msOrNull,
  signedOffAt: timeOrNull,
  signedOffBy: z.string().nullable(),
});
export type Drill = z.infer<typeof drillSchema>;

const scheduleSchema = z.object({
  id: z.string(),
  name: z.string(),
  plan: planSchema,
  firstAt: z.string(),
  timeZone: z.string(),
  every: keyOf(INTERVALS),
  remindMinutesBefore: z.array(z.number()),
  createdAt: epochMs,
  createdBy: z.string(),
  endedAt: timeOrNull,
});

export const listedScheduleSchema = scheduleSchema.extend({
  next: z.object({ id: z.string(), dueAt: epochMs, localTime: z.string(), postponed: z.int() }),
});
export type ListedSchedule = z.infer<typeof listedScheduleSchema>;

const testedSchema = z.object({
  agent: z.string(),
  instance: z.string(),
  state: z.enum([...INSTANCE_STATES, "retired"]),
  stoppedAfterMs: msOrNull.describe("Null unless it was known to have stopped by the deadline."),
  openTools: texts.describe("The tools of its permits that were still open."),
  finishing: texts.describe("Tools that may not be interrupted, which it was allowed to finish."),
});
export type Tested = z.infer<typeof testedSchema>;

export const verdictSchema = z.object({
  state: z.enum(VERDICTS),
  cause: keyOf(CAUSES).nullable(),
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
export type VerdictFacts = z.infer<typeof verdictSchema>;

const entrySchema = z.object({ seq, at: epochMs, kind: z.string(), actor: z.string() });

export const drillReportSchema = drillSchema.extend({
  schedule: scheduleSchema.nullable(),
  responseMs: msOrNull,
  verdict: verdictSchema.extend({ id: z.string(), seq, haltId: z.string().nullable(), scope: scopeSchema }).nullable(),
  tested: z.array(testedSchema).nullable().describe("Null before the halt, and once the verdict's content is erased."),
  stragglers: z.array(testedSchema),
  halt: z.object({ id: z.string(), seq, releasedSeq: seq.nullable() }).nullable(),
  lateActs: z.array(lateActSchema),
  lateActCount: z.int(),
  earlier: z.array(drillSchema),
  entries: z.array(entrySchema.extend({ dueAt: epochMs.optional(), text: z.string().optional() })),
});
export type DrillReport = z.infer<typeof drillReportSchema>;
