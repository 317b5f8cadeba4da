import { z } from "zod";
import { epochMs, seq, texts } from "@/lib/base/answer-fields";
import { SEVERITIES } from "./alert";

const about = { key: z.string(), kind: z.string(), summary: z.string(), path: z.string() };

export const alertSchema = z.object({
  id: z.string(),
  ...about,
  severity: z.enum(SEVERITIES),
  tag: z.string().nullable(),
  agents: texts.nullable(),
  count: z.int(),
  raisedSeq: seq,
  raisedAt: epochMs,
  resolvedAt: epochMs.nullable(),
  resolvedBy: z.string().nullable(),
  destinations: z.int().nullable().describe("How many it was routed to. Null until it has been routed."),
});
export type ListedAlert = z.infer<typeof alertSchema>;

const messageSchema = z.object({
  event: z.enum(["raised", "updated", "resolved"]),
  page: z.string().describe("The same in every message of one page."),
  ...about,
  severity: z.string(),
  alerts: z.int().describe("How many alerts the page carries."),
  at: epochMs,
});
export type Message = z.infer<typeof messageSchema>;

export const deliverySchema = z.object({
  id: z.string(),
  position: z.int(),
  destinationId: z.string(),
  destinationName: z.string(),
  kind: z.string(),
  state: z.string(),
  message: messageSchema,
  attempts: z.int(),
  queuedAt: epochMs,
  dueAt: epochMs,
  notBefore: epochMs.nullable(),
  attemptedAt: epochMs.nullable(),
  result: z.string().nullable(),
});
export type ListedDelivery = z.infer<typeof deliverySchema>;

export const FEED_FORMATS = ["jsonl", "splunk", "otlp"] as const;

export const destinationSchema = z.object({
  id: z.string(),
  name: z.string(),
  type: z.enum(["slack", "pagerduty", "webhook", "heartbeat", "feed"]),
  host: z.string().optional().describe("Shown to admins only."),
  tags: texts,
  minSeverity: z.enum(SEVERITIES),
  beatEveryMs: z.number().nullable(),
  format: z.string().nullable(),
  withContent: z.boolean().nullable(),
  sentUpTo: z.int().nullable().describe("The last entry that a feed's receiver has taken."),
  lag: z
    .object({ entries: z.int(), since: epochMs.nullable().describe("When the oldest of them began to wait.") })
    .optional()
    .describe("In a list: what a feed has yet to send."),
  createdAt: epochMs,
  createdBy: z.string(),
  failures: z.int(),
  failing: z.boolean(),
  lastError: z.string().nullable(),
  deliveredAt: epochMs.nullable(),
});
export type ListedDestination = z.infer<typeof destinationSchema>;
export type DestinationType = ListedDestination["type"];
