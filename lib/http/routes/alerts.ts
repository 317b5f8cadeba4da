import { z } from "zod";
import { addDestination, newDestinationSchema } from "@/lib/features/alerts/add-destination";
import { changeRouting, removeDestination, routingSchema } from "@/lib/features/alerts/change-destination";
import {
  alertFilterSchema,
  deliveryFilterSchema,
  listAlerts,
  listDeliveries,
  listDestinations,
} from "@/lib/features/alerts/queries";
import { resolveByHand } from "@/lib/features/alerts/resolve-by-hand";
import { testDestination } from "@/lib/features/alerts/test-destination";
import { noteField } from "@/lib/rules/fields";
import { ownAlert } from "../limited";
import { route } from "../route";

export const alertRoutes = [
  route("GET /v1/alerts", {
    access: "viewer",
    summary: "Alerts, newest first.",
    query: alertFilterSchema,
    limited: "filtered",
    handle: ({ core, query }) => listAlerts(core.db, query),
  }),
  route("POST /v1/alerts/{id}/resolve", {
    access: "oncall",
    summary: "Resolve an alert by hand. Its cause is left as it is.",
    body: z.object({ reason: noteField }),
    limited: ownAlert,
    handle: ({ core, caller, params, body }) => resolveByHand(core, caller.actor, params.id, body.reason),
  }),
  route("GET /v1/deliveries", {
    access: "viewer",
    summary: "The delivery log, newest first.",
    query: deliveryFilterSchema,
    handle: ({ core, query }) => listDeliveries(core.db, query),
  }),
  route("GET /v1/destinations", {
    access: "viewer",
    summary: "Where alerts go, without the secrets.",
    limited: "filtered",
    handle: async ({ core, caller }) => ({ destinations: await listDestinations(core.db, caller.role) }),
  }),
  route("POST /v1/destinations", {
    access: "admin",
    summary: "Add a Slack channel, a PagerDuty service, a signed webhook, a heartbeat or a feed of the ledger.",
    body: newDestinationSchema,
    handle: ({ core, caller, body }) => addDestination(core, caller.actor, body),
  }),
  route("PATCH /v1/destinations/{id}", {
    access: "admin",
    summary: "Change which alerts a destination takes, or replace its headers.",
    body: routingSchema,
    handle: ({ core, caller, params, body }) => changeRouting(core, caller.actor, params.id, body),
  }),
  route("DELETE /v1/destinations/{id}", {
    access: "admin",
    summary: "Remove a destination and its secrets.",
    handle: ({ core, caller, params }) => removeDestination(core, caller.actor, params.id),
  }),
  route("POST /v1/destinations/{id}/test", {
    access: "admin",
    summary: "Send a test message and wait for the answer.",
    handle: ({ core, caller, params }) => testDestination(core, caller.actor, params.id),
  }),
];
