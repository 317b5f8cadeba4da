import { z } from "zod";
import { protocolField, upstreamSchema } from "@/lib/features/fleet/upstreams/fields";
import { listUpstreams } from "@/lib/features/fleet/upstreams/queries";
import { removeUpstream, setUpstream } from "@/lib/features/fleet/upstreams/upstreams";
import { route } from "../route";

const ofProtocol = z.object({ protocol: protocolField });

export const upstreamRoutes = [
  route("GET /v1/upstreams", {
    access: "admin",
    summary: "Where the model proxy sends requests. Keys are never shown.",
    handle: async ({ core }) => ({ upstreams: await listUpstreams(core.db) }),
  }),
  route("PUT /v1/upstreams/{protocol}", {
    access: "admin",
    summary: "Set the address and key of the `openai` or `anthropic` upstream.",
    params: ofProtocol,
    body: upstreamSchema,
    handle: ({ core, caller, params, body }) => setUpstream(core, caller.actor, params.protocol, body),
  }),
  route("DELETE /v1/upstreams/{protocol}", {
    access: "admin",
    summary: "Remove an upstream and its key.",
    params: ofProtocol,
    handle: ({ core, caller, params }) => removeUpstream(core, caller.actor, params.protocol),
  }),
];
