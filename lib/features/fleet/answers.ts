import { z } from "zod";
import { epochMs, seq } from "@/lib/base/answer-fields";

export const madeTokenSchema = z.object({
  id: z.string(),
  hint: z.string(),
  label: z.string().nullable(),
  holder: z.string(),
  role: z.string().nullable(),
  createdBy: z.string(),
  takenOverBy: z.string().nullable(),
  lastUsedAt: epochMs.nullable(),
  fate: z.enum(["ends", "holder_signs_in", "taken_over"]).describe("What disabling its maker does to it."),
});
export type MadeToken = z.infer<typeof madeTokenSchema>;
export type Fate = MadeToken["fate"];

export const versionSummarySchema = z.object({
  version: z.int(),
  seq,
  at: epochMs,
  actor: z.string(),
  note: z.string().optional(),
  restores: z.int().optional().describe("The version that a rollback brought back."),
});
export type VersionSummary = z.infer<typeof versionSummarySchema>;

export const shownUpstreamSchema = z.object({
  name: z.string(),
  protocol: z.string(),
  models: z.array(z.string()),
  tags: z.array(z.string()),
  baseUrl: z.string(),
  provider: z.string(),
  hasKey: z.boolean(),
  updatedAt: epochMs,
  updatedBy: z.string(),
});

const waysOfPersonSchema = z.object({
  name: z.string(),
  signsInBy: z.enum(["password", "sso"]).nullable().describe("Null for someone who has only tokens."),
  secondFactor: z.object({ recoveryCodes: z.int() }).nullable(),
  slackUser: z.string().nullable(),
});
export type WaysOfPerson = z.infer<typeof waysOfPersonSchema>;

export const waysInSchema = z.object({
  offered: z.object({ singleSignOn: z.boolean(), slack: z.boolean() }),
  people: z.array(waysOfPersonSchema),
});
export type WaysIn = z.infer<typeof waysInSchema>;
