import { reviewTools, toolListSchema } from "@/lib/adapters/mcp/review-tools";
import { ofrepRoutes } from "@/lib/adapters/ofrep";
import { send } from "@/lib/base/wire/respond";
import type { Service } from "@/lib/features/core";
import { openApiDocument } from "../openapi";
import { type Route, route } from "../route";
import { claudeCodeRoute } from "./hooks";

/** Loaded on first use, since the list of routes holds the one that serves it. */
const openApiText: Service<Promise<string>> = {
  create: async (core) => JSON.stringify(openApiDocument((await import("./index")).ROUTES, core.url)),
};

export const integrationRoutes: Route[] = [
  claudeCodeRoute,
  ...ofrepRoutes,
  route({
    method: "POST",
    path: "/v1/mcp/tools",
    access: "agent",
    summary: "Report an MCP server's tools, and learn which to withhold. A definition that changed is flagged.",
    body: toolListSchema,
    handle: ({ core, caller, body }) => reviewTools(core, caller, body),
  }),
  route({
    method: "GET",
    path: "/v1/openapi.json",
    access: "public",
    summary: "This API as an OpenAPI 3.1 document.",
    handle: async ({ core, response }) => send(response, 200, "application/json", await core.service(openApiText)),
  }),
  route({
    method: "GET",
    path: "/metrics",
    access: "viewer",
    summary: "Metrics for Prometheus.",
    async handle({ core, response }) {
      const { scrape } = await import("@/lib/http/metrics");
      const { type, text } = await scrape(core);
      send(response, 200, type, text);
    },
  }),
];
