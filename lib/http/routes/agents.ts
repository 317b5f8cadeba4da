import { z } from "zod";
import { addKey } from "@/lib/features/fleet/agents/add-key";
import { agentNamed, inService, rosterView } from "@/lib/features/fleet/agents/roster";
import { keyOptionsSchema } from "@/lib/features/fleet/people/issue-credential";
import { revokeCredential } from "@/lib/features/fleet/people/revoke-credential";
import { coreSeenBy } from "@/lib/features/fleet/teams/seen-by";
import { peersOfAgent } from "@/lib/features/peers/peers-screen";
import { RANGE_NAMES } from "@/lib/features/rollups/range";
import { createAgent, newAgentSchema } from "@/lib/pipeline/create-agent";
import { listRunsWithState, runsQuerySchema } from "@/lib/pipeline/list-runs";
import { agentRetirementSchema, reinstateAgent, retireAgent } from "@/lib/pipeline/retire-agent";
import { rollUp } from "@/lib/pipeline/roll-up";
import { setTags } from "@/lib/pipeline/set-tags";
import { checkNewAgent, checkRetagging } from "@/lib/pipeline/team-limits";
import { tagsField } from "@/lib/rules/fields";
import { ownAgent, ownCredential } from "../limited";
import { route } from "../route";

export const agentRoutes = [
  route("GET /v1/agents", {
    access: "viewer",
    summary: "Every agent that is not retired, with its tags.",
    limited: "filtered",
    async handle({ core }) {
      return { agents: inService(await core.writer.view(rosterView)).map(({ name, tags }) => ({ name, tags })) };
    },
  }),
  route("GET /v1/runs", {
    access: "viewer",
    summary: "Runs with their parents, newest first. Give `next` as `before` for the next page.",
    query: runsQuerySchema,
    limited: "by handler",
    handle: ({ core, caller, query }) => listRunsWithState(core, caller, query),
  }),
  route("GET /v1/agents/{name}/peers", {
    access: "viewer",
    summary: "The peers that an agent has read from or contested with, by default in the last 24 hours.",
    query: z.object({ range: z.enum(RANGE_NAMES).default("24h") }),
    limited: "by handler",
    async handle({ core, caller, params, query: { range } }) {
      const seen = await coreSeenBy(core, caller);
      const roster = await seen.writer.view(rosterView);
      const { name } = agentNamed(roster, params.name);
      // The answer holds the steps that were answered a moment ago.
      await rollUp(core, core.stopping);
      return { peers: await peersOfAgent(seen.db, { agent: name, range, now: core.now() }, roster) };
    },
  }),
  route("POST /v1/agents", {
    access: "admin",
    summary: "Register an agent. Its key is shown once.",
    body: newAgentSchema,
    limited: ({ core, caller, body }) => checkNewAgent(core, caller, body),
    handle: ({ core, caller, body }) => createAgent(core, caller.actor, body),
  }),
  route("PUT /v1/agents/{name}/tags", {
    access: "admin",
    summary: "Replace an agent's tags.",
    body: z.object({ tags: tagsField }),
    limited: ({ core, caller, params, body }) => checkRetagging(core, caller, { ...params, ...body }),
    handle: ({ core, caller, params, body }) => setTags(core, caller.actor, params.name, body.tags),
  }),
  route("POST /v1/agents/{name}/retire", {
    access: "admin",
    summary: "End an agent's keys and take it off the lists. Its history stays.",
    body: agentRetirementSchema,
    limited: ownAgent,
    handle: ({ core, caller, params, body }) => retireAgent(core, caller.actor, params.name, body.reason),
  }),
  route("POST /v1/agents/{name}/reinstate", {
    access: "admin",
    summary: "Bring a retired agent back. It then needs a new key.",
    limited: ownAgent,
    handle: ({ core, caller, params }) => reinstateAgent(core, caller.actor, params.name),
  }),
  route("POST /v1/agents/{name}/keys", {
    access: "admin",
    summary: "Give an agent a second key, for rotation.",
    body: keyOptionsSchema,
    limited: ownAgent,
    handle: ({ core, caller, params, body }) => addKey(core, caller.actor, params.name, body),
  }),
  route("DELETE /v1/keys/{id}", {
    access: "admin",
    summary: "Revoke an agent's key and close its streams.",
    limited: ownCredential("key"),
    handle: ({ core, caller, params }) => revokeCredential(core, caller, "key", params.id),
  }),
];
