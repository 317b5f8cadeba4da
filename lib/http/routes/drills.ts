import type { ServerResponse } from "node:http";
import { z } from "zod";
import { send } from "@/lib/base/wire/respond";
import type { Core } from "@/lib/features/core";
import { coreSeenBy } from "@/lib/features/fleet/teams/seen-by";
import { addNote, signOff } from "@/lib/features/kill-switch/drills/annotate";
import { calendarUrlFor, drillCalendar, ownerOfCalendar } from "@/lib/features/kill-switch/drills/calendar";
import { createSchedule, newScheduleSchema } from "@/lib/features/kill-switch/drills/create-schedule";
import { cancelDrill } from "@/lib/features/kill-switch/drills/end-drill";
import { planSchema } from "@/lib/features/kill-switch/drills/plan";
import { drillFilterSchema, drillReport, listDrills, listSchedules } from "@/lib/features/kill-switch/drills/queries";
import {
  endSchedule,
  postponeDrill,
  postponementSchema,
  skipDrill,
} from "@/lib/features/kill-switch/drills/reschedule";
import { fireDrill, startDrill } from "@/lib/features/kill-switch/drills/start-drill";
import { noteField } from "@/lib/rules/fields";
import { dbOfCaller, ownDrill, ownSchedule, ownScope } from "../limited";
import { route } from "../route";

const withReason = z.object({ reason: noteField });

const sendCalendar = async (core: Core, response: ServerResponse) =>
  send(response, 200, "text/calendar; charset=utf-8", await drillCalendar(core));

export const drillRoutes = [
  route("POST /v1/drills", {
    access: "oncall",
    summary: "Start a drill now.",
    body: planSchema,
    limited: (call) => ownScope(call, call.body.scope),
    handle: ({ core, caller, body }) => startDrill(core, caller.actor, body),
  }),
  route("GET /v1/drills", {
    access: "viewer",
    summary: "Drills, the latest first.",
    query: drillFilterSchema,
    limited: "filtered",
    handle: ({ core, query }) => listDrills(core.db, query),
  }),
  route("GET /v1/drills/{id}", {
    access: "viewer",
    summary: "A drill's state and report.",
    limited: "filtered",
    handle: ({ core, params }) => drillReport(core.db, params.id, core.now()),
  }),
  route("POST /v1/drills/{id}/fire", {
    access: "oncall",
    summary: "Answer a drill's page by firing its halt.",
    limited: ownDrill,
    handle: ({ core, caller, params }) => fireDrill(core, caller.actor, params.id),
  }),
  route("POST /v1/drills/{id}/cancel", {
    access: "oncall",
    summary: "Call off a drill that is under way, and release its halt.",
    body: withReason,
    limited: ownDrill,
    handle: ({ core, caller, params, body }) => cancelDrill(core, caller.actor, params.id, body.reason),
  }),
  route("POST /v1/drills/{id}/postpone", {
    access: "oncall",
    summary: "Move a scheduled drill to a later time.",
    body: postponementSchema,
    limited: ownDrill,
    handle: ({ core, caller, params, body }) => postponeDrill(core, caller.actor, params.id, body),
  }),
  route("POST /v1/drills/{id}/skip", {
    access: "oncall",
    summary: "Skip a scheduled drill. Its schedule goes on.",
    body: withReason,
    limited: ownDrill,
    handle: ({ core, caller, params, body }) => skipDrill(core, caller.actor, params.id, body.reason),
  }),
  route("POST /v1/drills/{id}/notes", {
    access: "operator",
    summary: "Add a note to a drill's report.",
    body: z.object({ note: noteField }),
    limited: ownDrill,
    handle: ({ core, caller, params, body }) => addNote(core, caller.actor, params.id, body.note),
  }),
  route("POST /v1/drills/{id}/sign-off", {
    access: "oncall",
    summary: "Sign off a drill's report.",
    body: z.object({ note: noteField.optional() }),
    limited: ownDrill,
    handle: ({ core, caller, params, body }) => signOff(core, caller.actor, params.id, body.note),
  }),
  route("POST /v1/drill-schedules", {
    access: "oncall",
    summary: "Schedule drills, quarterly by default.",
    body: newScheduleSchema,
    limited: (call) => ownScope(call, call.body.scope),
    handle: ({ core, caller, body }) => createSchedule(core, caller.actor, body),
  }),
  route("GET /v1/drill-schedules", {
    access: "viewer",
    summary: "The schedules, and the caller's own address for their calendar.",
    limited: "by handler",
    handle: async (call) => ({
      schedules: await listSchedules(await dbOfCaller(call)),
      calendarUrl: await calendarUrlFor(call.core, call.caller),
    }),
  }),
  route("POST /v1/drill-schedules/{id}/end", {
    access: "oncall",
    summary: "End a schedule, and skip the drill that it had planned.",
    body: withReason,
    limited: ownSchedule,
    handle: ({ core, caller, params, body }) => endSchedule(core, caller.actor, params.id, body.reason),
  }),
  route("GET /v1/drills.ics", {
    access: "viewer",
    summary: "Scheduled drills, as iCalendar.",
    sends: { mediaTypes: ["text/calendar"] },
    limited: "filtered",
    handle: ({ core, response }) => sendCalendar(core, response),
  }),
  route("GET /v1/calendars/{person}/{key}/drills.ics", {
    access: "public",
    summary: "The same, for a calendar program. The key in the address opens nothing else.",
    sends: { mediaTypes: ["text/calendar"] },
    query: z.object({ tags: z.string().optional().describe("Part of the address that a team's token is given.") }),
    async handle({ core, params, query, response }) {
      const owner = await ownerOfCalendar(core, params.person, params.key, query.tags);
      await sendCalendar(await coreSeenBy(core, owner), response);
    },
  }),
];
