import { EventStream } from "@/lib/base/event-stream";
import { causesOfFaults, healthOf } from "@/lib/features/health";
import { changeFeed } from "@/lib/http/change-feed";
import { route } from "../route";

export const serviceRoutes = [
  route("GET /livez", {
    access: "public",
    summary: "200 while the process answers, whatever the state of its store.",
    handle: () => ({ alive: true }),
  }),
  route("GET /healthz", {
    access: "public",
    summary: "200 when steps can be recorded. Each part is reported apart.",
    otherStatus: 503,
    async handle({ core, dashboard, response }) {
      const health = await healthOf(core, dashboard.state);
      if (!health.ready) response.statusCode = 503;
      return health;
    },
  }),
  route("GET /v1/health/causes", {
    access: "viewer",
    summary: "Why each job that `/healthz` lists is failing on this core. Only an admin is told of unexpected errors.",
    limited: "by handler",
    handle: ({ core, caller }) => ({
      causes: caller.tags ? {} : causesOfFaults(core, { isAdmin: caller.role === "admin" }),
    }),
  }),
  route("GET /v1/events", {
    access: "viewer",
    summary: "Server-sent events that say when there is something new to read.",
    sends: { mediaTypes: ["text/event-stream"] },
    limited: "by handler",
    handle: ({ core, caller, response }) => core.service(changeFeed).add(caller, () => new EventStream(response)),
  }),
];
