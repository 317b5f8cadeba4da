import { z } from "zod";
import { upstreamSchema } from "@/lib/features/fleet/upstreams/fields";
import { listUpstreams } from "@/lib/features/fleet/upstreams/queries";
import { tryUpstream } from "@/lib/features/fleet/upstreams/try-upstream";
import { removeUpstream, setUpstream } from "@/lib/features/fleet/upstreams/upstreams";
import { plainNameField } from "@/lib/rules/fields";
import { route } from "../route";

const named = z.object({ name: plainNameField });

export const upstreamRoutes = [
  route("GET /v1/upstreams", {
    access: "admin",
    summary: "Where the model proxy sends requests. Keys are never shown.",
    handle: async ({ core }) => ({ upstreams: await listUpstreams(core.db) }),
  }),
  route("PUT /v1/upstreams/{name}", {
    access: "admin",
    summary: "Set an upstream: its protocol, address and key, and the models and agents that it serves.",
    params: named,
    body: upstreamSchema,
    handle: ({ core, caller, params, body }) => setUpstream(core, caller.actor, params.name, body),
  }),
  route("POST /v1/upstreams/{name}/test", {
    access: "admin",
    summary: "Ask an upstream for its list of models, with its key. No model is called.",
    handle: ({ core, params }) => tryUpstream(core, params.name),
  }),
  route("DELETE /v1/upstreams/{name}", {
    access: "admin",
    summary: "Remove an upstream and its key.",
    handle: ({ core, caller, params }) => removeUpstream(core, caller.actor, params.name),
  }),
];
