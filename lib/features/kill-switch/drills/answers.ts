import { z } from "zod";
import { epochMs, keyOf, seq } from "@/lib/base/answer-fields";
import { lateActSchema } from "@/lib/features/kill-switch/halts/answers";
import { drillCauseSchema, testedSchema, verdictSchema } from "@/lib/ledger/answers";
import { scopeSchema } from "@/lib/rules/scope";
import { planSchema } from "./plan";
import { ENDED_STATES, INTERVALS, OPEN_STATES } from "./vocabulary";

const [msOrNull, timeOrNull] = [z.number().nullable(), epochMs.nullable()];

export const drillSchema = planSchema.extend({
  id: z.string(),
  seq,
  state: z.enum([...OPEN_STATES, ...ENDED_STATES]),
  cause: drillCauseSchema.nullable(),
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
