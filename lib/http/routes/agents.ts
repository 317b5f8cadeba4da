import { z } from "zod";
import { addKey } from "@/lib/features/fleet/agents/add-key";
import { agentNamed, rosterView } from "@/lib/features/fleet/agents/roster";
import { credentialOptionsSchema } from "@/lib/features/fleet/people/issue-credential";
import { revokeCredential } from "@/lib/features/fleet/people/revoke-credential";
import { peersOfAgent } from "@/lib/features/peers/peers-screen";
import { RANGE_NAMES } from "@/lib/features/rollups/range";
import { createAgent, newAgentSchema } from "@/lib/pipeline/create-agent";
import { listRunsWithState, runsQuerySchema } from "@/lib/pipeline/list-runs";
import { rollUp } from "@/lib/pipeline/roll-up";
import { setTags } from "@/lib/pipeline/set-tags";
import { tagsField } from "@/lib/rules/fields";
import { route } from "../route";

export const agentRoutes = [
  route("GET /v1/agents", {
    access: "viewer",
    summary: "Every agent, with its tags.",
    async handle({ core }) {
      return { agents: [...(await core.writer.view(rosterView)).values()].map(({ name, tags }) => ({ name, tags })) };
    },
  }),
  route("GET /v1/runs", {
    access: "viewer",
    summary: "Runs with their parents, newest first. Give `next` as `before` for the next page.",
    query: runsQuerySchema,
    handle: ({ core, query }) => listRunsWithState(core, query),
  }),
  route("GET /v1/agents/{name}/peers", {
    access: "viewer",
    summary: "The peers that an agent has read from or contested with, by default in the last 24 hours.",
    query: z.object({ range: z.enum(RANGE_NAMES).default("24h") }),
    async handle({ core, params, query: { range } }) {
      const roster = await core.writer.view(rosterView);
      const { name } = agentNamed(roster, params.name);
      // The answer holds the steps that were answered a moment ago.
      await rollUp(core, core.stopping);
      return { peers: await peersOfAgent(core.db, { agent: name, range, now: core.now() }, roster) };
    },
  }),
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
