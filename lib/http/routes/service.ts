import { EventStream } from "@/lib/base/event-stream";
import { sendJson } from "@/lib/base/wire/respond";
import { healthOf } from "@/lib/features/health";
import { changeFeed } from "@/lib/http/change-feed";
import { route } from "../route";

export const serviceRoutes = [
  route({
    method: "GET",
    path: "/livez",
    access: "public",
    summary: "200 while the process answers, whatever the state of its store.",
    handle: () => ({ alive: true }),
  }),
  route({
    method: "GET",
    path: "/healthz",
    access: "public",
    summary: "200 when steps can be recorded. Each part is reported apart.",
    async handle({ core, dashboard, response }) {
      const health = await healthOf(core, dashboard.state);
      sendJson(response, health.ready ? 200 : 503, health);
    },
  }),
  route({
    method: "GET",
    path: "/v1/events",
    access: "viewer",
    summary: "Server-sent events that say when there is something new to read.",
    handle: ({ core, caller, response }) => core.service(changeFeed).add(caller, () => new EventStream(response)),
  }),
];
