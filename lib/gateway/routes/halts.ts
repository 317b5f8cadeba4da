import { z } from "zod";
import { EventStream } from "@/lib/common/event-stream";
import { fleetStatus } from "@/lib/halts/fleet-status";
import { releaseHalt, releaseSchema } from "@/lib/halts/release-halt";
import { newHaltSchema, startHalt } from "@/lib/halts/start-halt";
import { signalHub } from "@/lib/instances/signal-hub";
import { nameField } from "@/lib/rules/fields";
import { route } from "../route";

export const haltRoutes = [
  route({
    method: "GET",
    path: "/v1/signal",
    access: "agent",
    summary: "Listen for halts, as server-sent events.",
    query: z.object({ instance: nameField }),
    handle: ({ core, caller, query, response }) =>
      core.service(signalHub).add({ caller, instance: query.instance, stream: new EventStream(response) }),
  }),
  route({
    method: "GET",
    path: "/v1/status",
    access: "viewer",
    summary: "The halts in force, and the state of the fleet.",
    handle: ({ core }) => fleetStatus(core),
  }),
  route({
    method: "POST",
    path: "/v1/halts",
    access: "operator",
    summary: "Flip the kill switch over a scope.",
    body: newHaltSchema,
    handle: ({ core, caller, body }) => startHalt(core, caller.actor, body),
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
