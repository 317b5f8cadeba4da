import { z } from "zod";
import { fleetStatus, receiptInCore } from "@/lib/features/kill-switch/fleet-status";
import { haltRequestSchema, requestHalt } from "@/lib/features/kill-switch/halt-once";
import { acknowledgementSchema } from "@/lib/features/kill-switch/halts/acknowledgement";
import { previewHalt } from "@/lib/features/kill-switch/halts/preview";
import { haltFilterSchema, listHalts } from "@/lib/features/kill-switch/halts/queries";
import { releaseHalt, releaseSchema } from "@/lib/features/kill-switch/halts/release-halt";
import { bulkReopeningSchema, reopenRuns } from "@/lib/features/kill-switch/halts/reopen-runs";
import { madeBy } from "@/lib/features/kill-switch/halts/start-halt";
import { groupHaltedRuns } from "@/lib/features/kill-switch/halts/store";
import { hearAnswer } from "@/lib/features/kill-switch/signal/hear-answer";
import { scopeSchema } from "@/lib/rules/scope";
import { ownHalt, ownScope } from "../limited";
import { route } from "../route";
import { emergencyRoutes } from "./emergency";
import { instanceRoutes } from "./instances";

export const haltRoutes = [
  ...instanceRoutes,
  ...emergencyRoutes,
  route("GET /v1/status", {
    access: "viewer",
    isForHalting: true,
    summary: "The halts in force, the state of the fleet, and how much of it can be stopped now.",
    query: z.object({
      limit: z.coerce.number().int().min(1).optional().describe("How many halts to list. By default, all."),
    }),
    limited: "by handler",
    handle: ({ core, caller, query }) => fleetStatus(core, caller, query),
  }),
  route("POST /v1/halts", {
    access: "operator",
    isForHalting: true,
    summary: "Flip the kill switch over a scope. Identical requests with a `requestId` make one halt.",
    body: haltRequestSchema,
    limited: (call) => ownScope(call, call.body.scope),
    handle: ({ core, caller, body }) => requestHalt(core, caller.actor, madeBy(caller, body)),
  }),
  route("GET /v1/halt-preview", {
    access: "viewer",
    isForHalting: true,
    summary: "Who a halt over a scope would stop. The scope is the query.",
    query: scopeSchema,
    limited: "filtered",
    handle: ({ core, query }) => previewHalt(core, query, core.now()),
  }),
  route("GET /v1/halts", {
    access: "viewer",
    summary: "Halts, newest first.",
    query: haltFilterSchema,
    limited: "filtered",
    handle: ({ core, query }) => listHalts(core.db, query),
  }),
  route("GET /v1/halts/{id}", {
    access: "viewer",
    isForHalting: true,
    summary: "A halt's receipt: who has stopped and who has not.",
    limited: "by handler",
    handle: ({ core, caller, params }) => receiptInCore(core, caller, params.id),
  }),
  route("POST /v1/halts/{id}/ack", {
    access: "agent",
    summary: "Say that this instance is stopping, or that its work in flight has ended.",
    body: acknowledgementSchema,
    handle: ({ core, caller, params, body }) => hearAnswer(core, caller, params.id, body),
  }),
  route("POST /v1/halts/{id}/release", {
    access: "oncall",
    summary: "Release a halt, for all that it covers or for one agent.",
    body: releaseSchema,
    limited: ownHalt,
    handle: ({ core, caller, params, body }) => releaseHalt(core, caller.actor, params.id, body),
  }),
  route("GET /v1/halted-runs", {
    access: "viewer",
    summary: "The runs that checks have halted, counted by agent and check.",
    limited: "filtered",
    handle: async ({ core }) => ({ groups: await groupHaltedRuns(core.db) }),
  }),
  route("POST /v1/halted-runs/reopen", {
    access: "oncall",
    summary: "Reopen every run that a check halted and that the filter matches.",
    body: bulkReopeningSchema,
    limited: ({ body: { agent }, ...call }) =>
      ownScope(call, agent === undefined ? { kind: "fleet" } : { kind: "agent", agent }),
    handle: ({ core, caller, body }) => reopenRuns(core, caller.actor, body),
  }),
];
