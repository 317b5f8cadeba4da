import { toolListSchema } from "@/lib/adapters/mcp/read-tools.worker";
import { reviewTools } from "@/lib/adapters/mcp/review-tools";
import { send } from "@/lib/base/wire/respond";
import type { Service } from "@/lib/features/core";
import { openApiDocument } from "../openapi";
import { route } from "../route";
import { claudeCodeRoute } from "./hooks";
import { ofrepRoutes } from "./ofrep";

/** Making it takes long enough to delay a halt, and anyone may ask for it. */
const openApi: Service<{ text?: string }> = { create: () => ({}) };

export const integrationRoutes = [
  claudeCodeRoute,
  ...ofrepRoutes,
  route("POST /v1/mcp/tools", {
    access: "agent",
    summary: "Report an MCP server's tools, and learn which to withhold. A definition that changed is flagged.",
    body: toolListSchema,
    readsOwnBody: true,
    handle: async ({ core, caller, readBytes }) => reviewTools(core, caller, await readBytes()),
  }),
  route("GET /v1/openapi.json", {
    access: "public",
    summary: "This API as an OpenAPI 3.1 document.",
    sends: { mediaTypes: ["application/json"] },
    handle({ core, routes, response }) {
      const made = core.service(openApi);
      made.text ??= JSON.stringify(openApiDocument(routes, core.url));
      send(response, 200, "application/json", made.text);
    },
  }),
  route("GET /metrics", {
    access: "viewer",
    summary: "Metrics for Prometheus.",
    sends: { mediaTypes: ["text/plain"] },
    limited: "by handler",
    async handle({ core, caller, dashboard, response }) {
      const { scrape } = await import("@/lib/http/metrics");
      const { type, text } = await scrape(core, caller, dashboard.state);
      send(response, 200, type, text);
    },
  }),
];
