import { z } from "zod";
import { acknowledgeHalt, acknowledgementSchema } from "@/lib/halts/acknowledge-halt";
import { liveStatus } from "@/lib/halts/fleet-status";
import { flipSwitch, haltsInForce, notRecorded } from "@/lib/halts/kill-switch";
import { previewHalt } from "@/lib/halts/preview";
import { receiptOf } from "@/lib/halts/receipt";
import { releaseHalt, releaseSchema } from "@/lib/halts/release-halt";
import { scopeSchema } from "@/lib/halts/scope";
import { newHaltSchema } from "@/lib/halts/start-halt";
import { route } from "../route";
import { instanceRoutes } from "./instances";

export const haltRoutes = [
  ...instanceRoutes,
  route({
    method: "GET",
    path: "/v1/status",
    access: "viewer",
    summary: "The halts in force, the state of the fleet, and how much of it can be stopped now.",
    handle: ({ core }) => liveStatus(core),
  }),
  route({
    method: "POST",
    path: "/v1/halts",
    access: "operator",
    summary: "Flip the kill switch over a scope.",
    body: newHaltSchema,
    handle: ({ core, caller, body }) => flipSwitch(core, caller.actor, body),
  }),
  route({
    method: "POST",
    path: "/v1/halts/preview",
    access: "viewer",
    summary: "Who a halt over a scope would stop. It changes nothing.",
    body: z.object({ scope: scopeSchema }),
    handle: ({ core, body }) => previewHalt(core.db, body.scope, core.now()),
  }),
  route({
    method: "GET",
    path: "/v1/halts/{id}",
    access: "viewer",
    summary: "A halt's receipt: who has stopped and who has not.",
    async handle({ core, params }) {
      if ((await haltsInForce(core)).some(({ id, seq }) => id === params.id && seq === 0)) throw notRecorded(params.id);
      return receiptOf(core.db, params.id, core.now());
    },
  }),
  route({
    method: "POST",
    path: "/v1/halts/{id}/ack",
    access: "agent",
    summary: "Say that this instance is stopping, or that its work in flight has ended.",
    body: acknowledgementSchema,
    handle: ({ core, caller, params, body }) => acknowledgeHalt(core, caller, params.id, body),
  }),
  route({
    method: "POST",
    path: "/v1/halts/{id}/release",
    access: "oncall",
    summary: "Release a halt, for all that it covers or for one agent.",
    body: releaseSchema,
    handle: ({ core, caller, params, body }) => releaseHalt(core, caller.actor, params.id, body),
  }),
];
