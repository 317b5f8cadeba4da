import { z } from "zod";
import { FLEET } from "@/lib/policies/current";
import { savePolicy } from "@/lib/policies/save-policy";
import { route } from "../route";

export const policyRoutes = [
  route({
    method: "PUT",
    path: "/v1/policy",
    access: "admin",
    summary: "Save a new version of the fleet's policy.",
    body: z.unknown(),
    handle: ({ core, caller, body }) => savePolicy(core, caller.actor, FLEET, body),
  }),
  route({
    method: "PUT",
    path: "/v1/agents/{name}/policy",
    access: "admin",
    summary: "Save a new version of an agent's policy.",
    body: z.unknown(),
    handle: ({ core, caller, params, body }) => savePolicy(core, caller.actor, params.name, body),
  }),
];
