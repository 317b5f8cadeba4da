import { z } from "zod";
import { addKey } from "@/lib/features/fleet/agents/add-key";
import { credentialOptionsSchema } from "@/lib/features/fleet/people/issue-credential";
import { revokeCredential } from "@/lib/features/fleet/people/revoke-credential";
import { createAgent, newAgentSchema } from "@/lib/pipeline/create-agent";
import { setTags } from "@/lib/pipeline/set-tags";
import { tagsField } from "@/lib/rules/fields";
import { route } from "../route";

export const agentRoutes = [
  route("POST /v1/agents", {
    access: "admin",
    summary: "Register an agent. Its key is shown once.",
    body: newAgentSchema,
    handle: ({ core, caller, body }) => createAgent(core, caller.actor, body),
  }),
  route("PUT /v1/agents/{name}/tags", {
    access: "admin",
    summary: "Replace an agent's tags.",
    body: z.object({ tags: tagsField }),
    handle: ({ core, caller, params, body }) => setTags(core, caller.actor, params.name, body.tags),
  }),
  route("POST /v1/agents/{name}/keys", {
    access: "admin",
    summary: "Give an agent a second key, for rotation.",
    body: credentialOptionsSchema,
    handle: ({ core, caller, params, body }) => addKey(core, caller.actor, params.name, body),
  }),
  route("DELETE /v1/keys/{id}", {
    access: "admin",
    summary: "Revoke an agent's key and close its streams.",
    handle: ({ core, caller, params }) => revokeCredential(core, caller, "key", params.id),
  }),
];
