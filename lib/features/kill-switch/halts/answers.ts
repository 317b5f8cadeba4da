import { z } from "zod";
import { counts, epochMs, seq, texts } from "@/lib/base/answer-fields";
import { tripSchema } from "@/lib/features/kill-switch/halts/trip-answers";
import { labels, readinessSchema } from "@/lib/features/kill-switch/instances/answers";
import { scopeSchema } from "@/lib/rules/scope";
import { REASONS } from "@/lib/rules/vocabulary";
import { forceSchema } from "./acknowledgement";

export const INSTANCE_STATES = ["stopping", "stopped", "blocked", "silent", "unstoppable", "resumed"] as const;
const retirementSchema = z.enum(["goodbye", "silence", "person"]);
export type Retirement = z.infer<typeof retirementSchema>;
const optionalMs = z.number().optional();
const happening = { seq, at: epochMs, actor: z.string() };

const haltSchema = z.object({
  id: z.string(),
  ...happening,
  scope: scopeSchema,
  reason: z.string(),
  drillId: z.string().nullable(),
});
export const listedHaltSchema = haltSchema.extend({ releasedAt: epochMs.nullable() });

const earlyReleaseSchema = z.object({
  agent: z.string(),
  ...happening,
  reason: z.string().nullable().describe("Null once it has been erased."),
});
export type EarlyRelease = z.infer<typeof earlyReleaseSchema>;

const extent = {
  teamMayRelease: z.boolean().describe("False if a role over the whole fleet made it. Its release then needs one too."),
  taggedAgents: texts,
  releasedAgents: texts,
  resumed: z.array(earlyReleaseSchema).describe("The agents that were let out ahead of the rest."),
};

const instanceSchema = z.object({
  agent: z.string(),
  instance: z.string(),
  labels,
  state: z.enum(INSTANCE_STATES),
  ...forceSchema.shape,
  confirmed: z.boolean().describe("Whether it counts as stopped: `stopped`, or `blocked` with every permit settled."),
  stoppedAfterMs: optionalMs.describe("When confirmed. From the halt, or from its arrival if it joined later."),
  hadStoppedAfterMs: optionalMs.describe("Takes the place of `stoppedAfterMs` once it has been resumed."),
  resumedAt: epochMs.optional(),
  acknowledgedAfterMs: optionalMs,
  joinedAt: epochMs.optional().describe("Present when it first appeared after the halt."),
  openPermits: z.int().describe("Its permits that were open at the halt, and whose act did not land during it."),
  finishing: texts.optional().describe("Tools that may not be interrupted, which it was running when a drill began."),
  retiredAt: epochMs.optional(),
  retiredBy: retirementSchema.optional().describe("Present when it retired without being known to have stopped."),
});
export type ReceiptInstance = z.infer<typeof instanceSchema>;
export type InstanceState = ReceiptInstance["state"];

const step = { seq, at: epochMs, agent: z.string(), instance: z.string().nullable(), run: z.string(), runId: z.int() };

const permitSchema = z.object({
  ...step,
  step: z.string(),
  tool: z.string(),
  interruptible: z.boolean(),
  settledAt: epochMs.nullable().describe("When its act landed, if that was during the halt."),
  open: z.boolean().describe("True while no act has reported on it, during the halt or since."),
});
export type OpenPermit = z.infer<typeof permitSchema>;

export const lateActSchema = z.object({
  ...step,
  decision: z.string().nullable(),
  tool: z.string().nullable(),
  ok: z.boolean(),
  afterMs: z.number(),
});

export const receiptSchema = listedHaltSchema.extend({
  releasedSeq: seq.nullable(),
  releasedBy: z.string().nullable(),
  releaseReason: z.string().nullable(),
  ...extent,
  trips: z.array(tripSchema).describe("The tripwires that made the halt. Empty if a person or a drill did."),
  elapsedMs: z.number(),
  counts: counts("total", "confirmed", ...INSTANCE_STATES),
  instances: z.array(instanceSchema),
  unnamed: z.array(instanceSchema).describe("Agents whose steps name no instance. Each may be many processes."),
  retired: z.array(instanceSchema.extend({ retiredAt: epochMs, retiredBy: retirementSchema })),
  openPermits: z.array(permitSchema),
  lateActs: z.array(lateActSchema),
  lateActCount: z.int(),
});
export type Receipt = z.infer<typeof receiptSchema>;

const haltStatusSchema = haltSchema.extend({
  ...extent,
  widenedSeq: seq.nullish(),
  conversationId: z.int().optional(),
  recorded: z.boolean(),
  progress: z.object({ confirmed: z.int(), waiting: z.int(), stragglers: z.array(instanceSchema) }).optional(),
});
export type HaltStatus = z.infer<typeof haltStatusSchema>;

/** Every open screen asks for the status at each change, and needs only the first few halts. */
export const BRIEF_STATUS = { limit: 20 };

export const fleetStatusSchema = z.object({
  seq,
  halts: z.array(haltStatusSchema).describe("Real before drills, wide before narrow, new before old."),
  inForce: z.object({ real: z.int(), drills: z.int() }).describe("How many there are, whatever the `limit`."),
  agents: z.array(
    z.object({
      name: z.string(),
      tags: texts,
      mode: z.enum(["enforce", "watch"]),
      halted: z.boolean(),
      onlyRecorded: z
        .enum(["wholly", "partly"])
        .optional()
        .describe("It sends traces. `partly` if it has other instances too."),
    }),
  ),
  readiness: readinessSchema,
});
export type FleetStatus = z.infer<typeof fleetStatusSchema>;

export const previewSchema = z.object({
  agents: z.array(z.object({ name: z.string(), whole: z.boolean(), instances: z.int(), ready: z.int() })),
  instances: z.int(),
  ready: z.int(),
  childRuns: z.int(),
  otherTurns: z.int(),
  openPermits: z.int(),
});
export type Preview = z.infer<typeof previewSchema>;

export const haltedRunGroupSchema = z.object({
  agent: z.string(),
  check: z.string(),
  haltReason: z.enum(REASONS),
  runs: z.int(),
  firstAt: epochMs,
  lastAt: epochMs,
  lastSeq: seq.describe("Give it as `upToSeq` to reopen only the runs that were counted here."),
});
export type HaltedRunGroup = z.infer<typeof haltedRunGroupSchema>;
