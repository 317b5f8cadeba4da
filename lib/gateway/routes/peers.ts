import { guard, guardInputSchema } from "@/lib/rules/inversion/guard";
import { route } from "../route";

export const peerRoutes = [
  route({
    method: "POST",
    path: "/v1/guard",
    access: "agent or viewer",
    summary: "Run the guard on one observation. Nothing is recorded.",
    body: guardInputSchema,
    handle: ({ body }) => guard(body.observation, body.policy.maxPeerInfluence).manifest,
  }),
];
